-- Nodes are then merged: over inputs, kinds of core and runs of unnamed frames.
{tree_nodes};

-- {node_name}
{function_label}
