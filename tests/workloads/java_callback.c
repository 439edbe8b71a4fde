/* The native method of KnownFrames.java, which calls back into Java. */
#include <jni.h>

static __attribute__((noinline)) void call_up(JNIEnv *env, jclass class)
{
	(*env)->CallStaticVoidMethod(env, class,
				     (*env)->GetStaticMethodID(env, class, "up", "()V"));
	(*env)->ExceptionCheck(env);
}

JNIEXPORT void Java_KnownFrames_down(JNIEnv *env, jclass class)
{
	call_up(env, class);
	(*env)->ExceptionCheck(env);
}
