# The milliseconds that end in each stack of a trace of complete events. Fails unless slices nest,
# with callers first among those that start together.

def enter($slice):
	.open |= map(select(.ts + .dur > $slice.ts))
	| if any(.open[]; .ts + .dur < $slice.ts + $slice.dur) then error("slices overlap") else . end
	| .time[.open | map(.name) | join(";")] += -$slice.dur
	| .open += [$slice]
	| .time[.open | map(.name) | join(";")] += $slice.dur;

[.traceEvents[] | select(.ph == "X")]
| reduce group_by([.pid, .tid])[] as $thread ({time: {}};
	reduce ($thread | sort_by(.ts))[] as $slice (.open = []; enter($slice)))
| .time
| map_values(select(. > 0) / 1000)
