# The samples of each stack in a Firefox profile. Fails if its tables break the format's rules.

def check(holds; rule): if holds then . else error(rule) end;

.shared as $shared
| $shared.stackTable as $stacks
| def names: if . == null then empty else
	($stacks.prefix[.] | names),
	$shared.stringArray[$shared.funcTable.name[$shared.frameTable.func[$stacks.frame[.]]]]
end;
check(all($shared[], .threads[].samples | objects; .length as $rows | all(.[] | arrays; length == $rows));
	"each column has its table's length")
| check(all($stacks.prefix | to_entries[]; .value < .key); "a stack follows its prefix")
| check(any(.meta.categories[]; .color == "grey"); "there is a default category")
| [.threads[].samples.stack[]]
| reduce group_by(.)[] as $same ({}; .[[$same[0] | names] | join(";")] += ($same | length))
