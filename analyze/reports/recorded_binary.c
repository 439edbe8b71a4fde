#include "analyze/reports/recorded_binary.h"

void recorded_binary_init(struct recorded_binary *recorded, const char *path, const char *build_id,
			  const struct binary_search *search)
{
	*recorded = (struct recorded_binary){ 0 };
	recorded->set = binary_set_create(&recorded->info, search);
	struct binary pattern = { .kind = BINARY_FILE,
				  .file = { .path = path,
					    .build_id = build_id_from_hex(build_id) } };
	recorded->binary = binary_set_add(recorded->set, &pattern);
}

void recorded_binary_deinit(struct recorded_binary *recorded)
{
	binary_set_destroy(recorded->set);
}
