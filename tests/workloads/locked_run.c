/* locked_run FILE COMMAND...: runs the command while the file has the lock that a recorder takes.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <unistd.h>

int main(int count, char **words)
{
	if (count > 2 &&
	    !fcntl(open(words[1], O_WRONLY), F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }))
		execvp(words[2], words + 2);
	return 125;
}
