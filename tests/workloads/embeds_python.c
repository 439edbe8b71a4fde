/* Loads the libpython that its first argument names, and has it run the second. */
#include <dlfcn.h>
#include <stddef.h>

__attribute__((noipa)) static int host(void *python, const char *script)
{
	((void (*)(void))dlsym(python, "Py_Initialize"))();
	int status = ((int (*)(const char *, void *))dlsym(python, "PyRun_SimpleStringFlags"))(
		script, NULL);
	return !!status;
}

int main(int argc, char **argv)
{
	void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	return python ? host(python, argv[2]) : 2;
}
