//! The control-flow graph of a function, for the passes that rewrite a `switch`.

use spirv::Op;

use crate::base::Map;
use crate::module::{Function, Id, Module};

#[derive(Default)]
pub(super) struct FlowGraph {
    successors: Map<Id, Vec<Id>>,
    /// The header block and the merge block of each `switch`.
    pub switches: Vec<(Id, Id)>,
    /// Maps a loop's merge block and continue target to its header, with `true` for the merge block.
    pub loop_targets: Map<Id, (Id, bool)>,
}

impl FlowGraph {
    pub fn new(module: &Module, function: &Function) -> Self {
        let (mut graph, mut block, mut merge) = (Self::default(), Id::NONE, Id::NONE);
        for &inst in &function.body {
            match inst.op {
                Op::Label => block = inst.id,
                Op::SelectionMerge => [merge] = module.operands(inst).leading(),
                Op::LoopMerge => {
                    let [end, next] = module.operands(inst).leading();
                    graph
                        .loop_targets
                        .extend([(next, (block, false)), (end, (block, true))]);
                }
                Op::Branch | Op::BranchConditional | Op::Switch => {
                    let is_label = |&id: &Id| module.def(id).op == Op::Label;
                    let labels = module.operands(inst).filter(is_label);
                    graph.successors.insert(block, labels.collect());
                    if inst.op == Op::Switch {
                        graph.switches.push((block, merge));
                    }
                }
                _ => {}
            }
        }
        graph
    }

    pub fn successors(&self, block: Id) -> impl Iterator<Item = Id> {
        self.successors.get(&block).into_iter().flatten().copied()
    }
}
