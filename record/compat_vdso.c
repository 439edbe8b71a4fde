#include "record/compat_vdso.h"

#include <elf.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"

#ifdef __x86_64__

// Only a 32-bit process can see the 32-bit vDSO. This is vdso_copy() as a whole i386 program.
__asm__(".pushsection .rodata\n"
	".code32\n"
	"copier_code:\n"
	"1:	pop %eax\n"
	"	cmp $33, %eax\n" // AT_SYSINFO_EHDR
	"	jne 1b\n"
	"	pop %ecx\n"
	"	movzwl 48(%ecx), %edx\n" // e_shnum
	"	imul $40, %edx\n"
	"	add 32(%ecx), %edx\n" // e_shoff
	"	mov $1, %ebx\n"
	"	mov $4, %eax\n" // write
	"	int $0x80\n"
	"	mov $1, %eax\n" // exit
	"	int $0x80\n"
	"copier_end:\n"
	".code64\n"
	".popsection");
extern const char copier_code[] __attribute__((visibility("hidden")));
extern const char copier_end[] __attribute__((visibility("hidden")));

static bool write_copier(int fd)
{
	enum {
		BASE = 0x8048000
	};
	size_t code_size = (uintptr_t)copier_end - (uintptr_t)copier_code;
	struct {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
	} headers = {
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_EXEC,
			  .e_machine = EM_386,
			  .e_version = EV_CURRENT,
			  .e_entry = BASE + sizeof(headers),
			  .e_phoff = sizeof(Elf32_Ehdr),
			  .e_ehsize = sizeof(Elf32_Ehdr),
			  .e_phentsize = sizeof(Elf32_Phdr),
			  .e_phnum = 1 },
		.segment = { .p_type = PT_LOAD,
			     .p_vaddr = BASE,
			     .p_filesz = sizeof(headers) + code_size,
			     .p_memsz = sizeof(headers) + code_size,
			     .p_flags = PF_R | PF_X },
	};
	return file_write_all(fd, &headers, sizeof(headers)) &&
	       file_write_all(fd, copier_code, code_size);
}

static bool run_copier(int out)
{
	AUTO_CLOSE int program = memfd_create("xtr-vdso32", MFD_CLOEXEC);
	if (program < 0 || !write_copier(program))
		return false;
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", program);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	pid_t child;
	int failure = posix_spawn(&child, path, &actions, NULL, (char *[]){ path, NULL },
				  (char *[]){ NULL });
	posix_spawn_file_actions_destroy(&actions);
	if (!failure)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return !failure;
}

int compat_vdso_copy(void)
{
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || run_copier(fd))
		return fd;
	close(fd);
	return -1;
}

#else

int compat_vdso_copy(void)
{
	return -1;
}

#endif
