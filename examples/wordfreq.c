/*
 * A program to try xtr on. It counts the words of a text that it makes up, and is slower than it
 * should be. The profile shows why.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	WORDS = 150000,
	VOCABULARY = 3000,
	WORD_SIZE = 16,
};

struct entry {
	char word[WORD_SIZE];
	int count;
};

static struct entry entries[VOCABULARY];
static int entry_count;

static void make_word(char *word)
{
	snprintf(word, WORD_SIZE, "word%ld", random() % VOCABULARY * (random() % 100 + 1) / 100);
}

static struct entry *find_entry(const char *word)
{
	for (int i = 0; i < entry_count; i++)
		if (!strcmp(entries[i].word, word))
			return &entries[i];
	return NULL;
}

__attribute__((noinline)) static void count_word(const char *word)
{
	struct entry *entry = find_entry(word);
	if (!entry) {
		entry = &entries[entry_count++];
		memcpy(entry->word, word, WORD_SIZE);
	}
	entry->count++;
}

static int by_count(const void *a, const void *b)
{
	return ((const struct entry *)b)->count - ((const struct entry *)a)->count;
}

int main(void)
{
	char word[WORD_SIZE];
	for (int i = 0; i < WORDS; i++) {
		make_word(word);
		count_word(word);
	}
	qsort(entries, entry_count, sizeof(*entries), by_count);
	printf("%d words; the commonest is %s\n", entry_count, entries[0].word);
	return 0;
}
