#include "resolve/runtimes/hotspot_prologues.h"

static bool x86_subtracts_from_sp(const struct code_window *code, int at)
{
	return CODE_IS(code, at, "\x48\x83\xec") || CODE_IS(code, at, "\x48\x81\xec");
}

/*
 *     mov [rsp-N], eax      or    sub rsp, N              add rsp, N
 *     push rbp                    mov [rsp+N-8], rbp      pop rbp
 *     (mov rbp, rsp)                                      cmp rsp, [r15+N]
 *     sub rsp, N                                          ja safepoint
 *                                                         ret
 */
static struct frame_shape x86_shape(const struct code_window *code, uint64_t size, bool in_prologue)
{
	const struct frame_shape none = { 8 }, pushed = { 16, true }, whole = { size, true };
	if (CODE_IS(code, 0, "\xc3") || CODE_IS(code, -1, "\x5d\x49\x3b") ||
	    (CODE_IS(code, 0, "\x0f\x87") && CODE_IS(code, 6, "\xc3")))
		return none;
	if (CODE_IS(code, 0, "\x5d") || CODE_IS(code, -1, "\x55\x48\x8b\xec") ||
	    (x86_subtracts_from_sp(code, 0) &&
	     (CODE_IS(code, -1, "\x55") || CODE_IS(code, -4, "\x55\x48\x8b\xec"))))
		return pushed;
	if (!in_prologue)
		return whole;
	if (CODE_IS(code, 0, "\x48\x89\x6c\x24") || CODE_IS(code, 0, "\x48\x89\xac\x24"))
		return (struct frame_shape){ size };
	for (int at = -4; at >= -CODE_BEFORE; at--)
		if (x86_subtracts_from_sp(code, at))
			return whole;
	return none;
}

static uint32_t arm64_instruction(const struct code_window *code, int index)
{
	return load_u32(code_at(code, 4 * index), false);
}

/*
 *     sub sp, sp, #N               or    stp fp, lr, [sp, #-16]!      ldp fp, lr, [sp, #N-16]
 *     stp fp, lr, [sp, #N-16]            sub sp, sp, #N-16            add sp, sp, #N
 *                                                                     ldr, cmp, b.hi safepoint
 *                                                                     ret
 */
static struct frame_shape arm64_shape(const struct code_window *code, uint64_t size,
				      bool in_prologue)
{
	struct frame_shape shape = { 0 };
	for (int i = 0; i < CODE_AFTER / 4; i++) {
		uint32_t word = arm64_instruction(code, i);
		if (word == 0xd65f03c0) // ret
			return shape;
		if ((word & 0xffc07fff) == 0xa8c07bfd) // ldp fp, lr, [sp], #N
			return i ? (struct frame_shape){ size, true }
				 : (struct frame_shape){ (word >> 15 & 0x3f) * 8, true };
		if ((word & 0xff8003ff) == 0x910003ff || word >> 26 == 5) // add sp, or b
			break;
	}
	if (!in_prologue)
		return (struct frame_shape){ size, true };
	for (int i = -CODE_BEFORE / 4; i < 0; i++) {
		uint32_t word = arm64_instruction(code, i);
		if (word == 0xa9bf7bfd) // stp fp, lr, [sp, #-16]!
			shape = (struct frame_shape){ 16, true };
		else if ((word & 0xffc07fff) == 0xa9007bfd) // stp fp, lr, [sp, #N]
			shape = (struct frame_shape){ size, true };
		else if ((word & 0xff8003ff) == 0xd10003ff || (word & 0xffe003ff) == 0xcb2003ff)
			shape.size = size; // sub sp, sp, #N or a register
	}
	return shape;
}

struct frame_shape hotspot_frame_shape(const struct architecture *arch,
				       const struct hotspot_blob *blob, uint64_t address,
				       const struct code_window *code)
{
	return (arch == &aarch64_architecture ? arm64_shape : x86_shape)(
		code, blob->frame_size, address < blob->frame_complete);
}
