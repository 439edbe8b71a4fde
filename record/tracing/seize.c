#include "record/tracing/seize.h"

#include <setjmp.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/live/proc.h"
#include "record/tracing/thread_timer.h"

#define TIMEOUT_SIGNAL (SIGRTMIN + 1)

enum {
	TIMEOUT_MS = 10
};

static sigjmp_buf escape;
static volatile sig_atomic_t may_escape;

// After a handler that returns, the kernel restarts the call, even without SA_RESTART.
static void on_timeout(UNUSED int signal)
{
	if (may_escape) {
		may_escape = false;
		siglongjmp(escape, 1);
	}
}

static enum seizure try_seize(int32_t tid, long options)
{
	if (sigsetjmp(escape, true))
		return SEIZURE_TIMED_OUT;
	may_escape = true;
	long failed = ptrace(PTRACE_SEIZE, tid, 0L, options);
	may_escape = false;
	return failed ? SEIZURE_REFUSED : SEIZURE_DONE;
}

enum seizure seize_thread(int32_t tid, long options)
{
	timer_t timer = thread_timer_create(TIMEOUT_SIGNAL, on_timeout);
	struct timespec timeout = { 0, TIMEOUT_MS * NS_PER_MS };
	timer_settime(timer, 0, &(struct itimerspec){ timeout, timeout }, NULL);
	enum seizure result = try_seize(tid, options);
	timer_delete(timer);
	// A new thread is ours before its first stop tells us so.
	if (result != SEIZURE_DONE && proc_status_number(tid, "TracerPid") == gettid())
		return SEIZURE_DONE;
	return result;
}
