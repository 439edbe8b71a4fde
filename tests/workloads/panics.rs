// A call that is left by a panic, followed by one that is deeper in the stack.
use std::hint::black_box;

#[inline(never)]
fn thrower() {
    if black_box(true) {
        std::panic::resume_unwind(Box::new(()));
    }
}

#[inline(never)]
fn bystander() {
    black_box(0);
}

#[inline(never)]
fn from_deep_frame() {
    let pad = [0u8; 1000];
    black_box(&pad);
    bystander();
    black_box(&pad);
}

fn main() {
    assert!(std::panic::catch_unwind(thrower).is_err());
    from_deep_frame();
}
