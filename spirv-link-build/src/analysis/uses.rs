//! Static use: which functions, variables and specialization constants each function reaches.

use spirv::Op;

use crate::module::{Id, Inst, Module};

/// A graph over functions, global variables, specialization constants and the globals that are
/// built from those.
pub(crate) struct Uses {
    /// The node of each id, or 0 if the id is not in the graph.
    nodes: Vec<u32>,
    /// Where each node's edges end in `edges`. They start where the previous node's end.
    ends: Vec<u32>,
    edges: Vec<Id>,
}

/// What one function reaches, itself first, nearest first.
#[derive(Default)]
pub(crate) struct Reach {
    pub ids: Vec<Id>,
    /// For each of `ids`: the position of what first led to it.
    parents: Vec<u32>,
}

impl Reach {
    /// The shortest path from the start to `id`.
    pub fn chain(&self, id: Id) -> Vec<Id> {
        let mut chain = Vec::new();
        let mut at = self.ids.iter().position(|&found| found == id);
        while let Some(position) = at {
            chain.push(self.ids[position]);
            at = (position != 0).then(|| self.parents[position] as usize);
        }
        chain.reverse();
        chain
    }
}

impl Uses {
    pub fn new(module: &Module) -> Self {
        let mut uses = Self {
            nodes: vec![0; module.bound()],
            ends: vec![0],
            edges: Vec::new(),
        };
        let mut members: Vec<(Inst, &[Inst])> = Vec::new();
        for function in &module.functions {
            members.push((function.def, &function.body));
            uses.nodes[function.def.id.index()] = members.len() as u32;
        }
        let mut specialized = false;
        for &inst in &module.globals {
            if uses.belongs(module, inst, &mut specialized) {
                members.push((inst, &[]));
                uses.nodes[inst.id.index()] = members.len() as u32;
            }
        }
        uses.connect(module, &members);
        uses
    }

    /// Whether a global is a node. `specialized` is whether a specialization constant has been seen.
    #[inline(always)]
    fn belongs(&self, module: &Module, inst: Inst, specialized: &mut bool) -> bool {
        match inst.op {
            Op::Variable | Op::UntypedVariableKHR => true,
            Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantOp
            | Op::SpecConstantComposite
            | Op::ConstantFunctionPointerINTEL => {
                *specialized = true;
                true
            }
            Op::Constant | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => false,
            _ => {
                (*specialized || inst.op == Op::ConstantComposite)
                    && module.used_ids(inst).any(|id| self.node(id) != 0)
            }
        }
    }

    /// Adds the edges of each node, given as its definition and its body.
    fn connect(&mut self, module: &Module, members: &[(Inst, &[Inst])]) {
        let (arena, is_id) = (module.arena.as_slice(), module.is_id.as_slice());
        let nodes = self.nodes.as_slice();
        // The last node that was found to use each node, so that no edge is added twice.
        let mut last_user = vec![0; members.len() + 1];
        let last_user = last_user.as_mut_slice();
        for (&(def, body), user) in members.iter().zip(1u32..) {
            let mut index = 0;
            while index <= body.len() {
                let inst = if index == 0 { &def } else { &body[index - 1] };
                // Debug information names its function without calling it.
                let own = index == 0 || matches!(inst.op, Op::ExtInst);
                let (mut at, end) = (inst.start as usize + 1, inst.end as usize);
                while at < end {
                    if is_id[at]
                        && let node @ 1.. = nodes[arena[at] as usize]
                        && last_user[node as usize] != user
                        && !(own && node == user)
                    {
                        last_user[node as usize] = user;
                        self.edges.push(Id(arena[at]));
                    }
                    at += 1;
                }
                index += 1;
            }
            self.ends.push(self.edges.len() as u32);
        }
    }

    /// A number below `node_count` for tables; 0 if `id` is not in the graph.
    #[inline(always)]
    pub fn node(&self, id: Id) -> usize {
        let nodes = self.nodes.as_slice();
        if id.index() < nodes.len() {
            nodes[id.index()] as usize
        } else {
            0
        }
    }

    pub fn node_count(&self) -> usize {
        self.ends.len()
    }

    /// What `id` uses directly.
    pub fn direct(&self, id: Id) -> &[Id] {
        match self.node(id) {
            0 => &[],
            node => &self.edges[self.ends[node - 1] as usize..self.ends[node] as usize],
        }
    }

    pub fn reach(&self, start: Id) -> Reach {
        self.reach_each([start]).pop().unwrap_or_default()
    }

    /// Computes a [`Reach`] for each of `starts`, in time proportional to their sizes.
    pub fn reach_each(&self, starts: impl IntoIterator<Item = Id>) -> Vec<Reach> {
        let mut seen_by = vec![0; self.node_count()];
        let seen_by = seen_by.as_mut_slice();
        let reaches = starts.into_iter().zip(1u32..).map(|(start, turn)| {
            let mut reach = Reach {
                ids: Vec::with_capacity(16),
                parents: Vec::with_capacity(16),
            };
            reach.ids.push(start);
            reach.parents.push(0);
            seen_by[self.node(start)] = turn;
            let mut at = 0;
            while at < reach.ids.len() {
                for &id in self.direct(reach.ids[at]) {
                    if seen_by[self.node(id)] != turn {
                        seen_by[self.node(id)] = turn;
                        reach.ids.push(id);
                        reach.parents.push(at as u32);
                    }
                }
                at += 1;
            }
            reach
        });
        reaches.collect()
    }
}

/// Static use in a module, with what each entry point reaches.
pub(crate) struct CallGraph {
    pub uses: Uses,
    /// What each entry point reaches, in the module's order.
    pub reaches: Vec<Reach>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let uses = Uses::new(module);
        let reaches = uses.reach_each(module.entry_points.iter().map(|entry| entry.function));
        Self { uses, reaches }
    }
}

/// Finds a function's position by its id. It stores the position plus one, or 0 for other ids.
pub(crate) struct FunctionIndex(Vec<u32>);

impl FunctionIndex {
    pub fn new(module: &Module) -> Self {
        let mut positions = vec![0; module.bound()];
        for (function, position) in module.functions.iter().zip(1..) {
            positions[function.def.id.index()] = position;
        }
        Self(positions)
    }

    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<usize> {
        match self.0.as_slice()[id.index()] {
            0 => None,
            after => Some(after as usize - 1),
        }
    }

    /// Like `get`, for a callee or an entry function, which the reader has checked to be a function.
    pub fn of(&self, function: Id) -> usize {
        self.0[function.index()] as usize - 1
    }
}
