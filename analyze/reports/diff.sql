-- Run on each input. Nodes are then matched by name.
{tree_nodes};
