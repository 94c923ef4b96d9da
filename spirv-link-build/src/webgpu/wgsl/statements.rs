//! Statements that naga has and WGSL lacks: a case that falls through, a `discard` that ends the
//! invocation, and a function whose end is never reached.

use naga::{
    Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, Range, Span, Statement,
    SwitchCase, SwitchValue, Type, UnaryOperator,
};

use super::ir::blocks_mut;

pub(super) fn rewrite(function: &mut Function) {
    let mut rewriter = Rewriter {
        expressions: &mut function.expressions,
        result: function.result.as_ref().map(|it| it.ty),
    };
    rewriter.block(&mut function.body, false);
    if rewriter.result.is_some() && can_end(&function.body) {
        function.body.push(rewriter.exit(), Span::UNDEFINED);
    }
}

/// Whether WGSL takes it that control can reach the end of `block`.
fn can_end(block: &Block) -> bool {
    block.iter().all(|statement| match statement {
        Statement::Break | Statement::Continue | Statement::Return { .. } => false,
        Statement::Block(inner) => can_end(inner),
        Statement::If { accept, reject, .. } => can_end(accept) || can_end(reject),
        _ => true,
    })
}

struct Rewriter<'a> {
    expressions: &'a mut Arena<Expression>,
    result: Option<Handle<Type>>,
}

impl Rewriter<'_> {
    fn add(&mut self, expression: Expression) -> Handle<Expression> {
        self.expressions.append(expression, Span::UNDEFINED)
    }

    fn exit(&mut self) -> Statement {
        let value = self.result.map(|ty| self.add(Expression::ZeroValue(ty)));
        Statement::Return { value }
    }

    fn block(&mut self, block: &mut Block, is_in_loop: bool) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let is_in_loop = is_in_loop || matches!(statement, Statement::Loop { .. });
            blocks_mut(&mut statement)
                .into_iter()
                .for_each(|inner| self.block(inner, is_in_loop));
            if let Statement::Switch { selector, cases } = &mut statement {
                self.join_falling_cases(*selector, cases);
            }
            // Execution continues after WGSL's `discard`, and the loop may have no other exit.
            let must_leave = is_in_loop && matches!(statement, Statement::Kill);
            block.push(statement, span);
            if must_leave {
                block.push(self.exit(), span);
            }
        }
    }

    /// Merges each run of cases that fall through into one, with an `if` around each earlier body.
    fn join_falling_cases(&mut self, selector: Handle<Expression>, cases: &mut Vec<SwitchCase>) {
        let values = Vec::from_iter(cases.iter().map(|it| it.value));
        let mut run: Vec<SwitchCase> = Vec::new();
        for (at, mut case) in std::mem::take(cases).into_iter().enumerate() {
            if case.fall_through && can_end(&case.body) && at + 1 < values.len() {
                run.push(case);
                continue;
            }
            let (mut body, mut has_started) = (Block::new(), None);
            for earlier in &mut run {
                let starts_here = self.selects(selector, earlier.value, &values, &mut body);
                let condition = self.either(has_started, starts_here, &mut body);
                has_started = Some(condition);
                body.push(
                    Statement::If {
                        condition,
                        accept: std::mem::take(&mut earlier.body),
                        reject: Block::new(),
                    },
                    Span::UNDEFINED,
                );
            }
            body.append(&mut case.body);
            cases.extend(run.drain(..).chain([SwitchCase {
                body,
                fall_through: false,
                ..case
            }]));
        }
    }

    /// Whether the `switch` goes to the case `value`, one of `values`.
    fn selects(
        &mut self,
        selector: Handle<Expression>,
        value: SwitchValue,
        values: &[SwitchValue],
        block: &mut Block,
    ) -> Handle<Expression> {
        let literal = match value {
            SwitchValue::I32(value) => Literal::I32(value),
            SwitchValue::U32(value) => Literal::U32(value),
            SwitchValue::Default => {
                let mut any = self.add(Expression::Literal(Literal::Bool(false)));
                for &other in values.iter().filter(|&&it| it != value) {
                    let is_other = self.selects(selector, other, values, block);
                    any = self.either(Some(any), is_other, block);
                }
                let op = UnaryOperator::LogicalNot;
                return self.emit(Expression::Unary { op, expr: any }, block);
            }
        };
        let right = self.add(Expression::Literal(literal));
        let (op, left) = (BinaryOperator::Equal, selector);
        self.emit(Expression::Binary { op, left, right }, block)
    }

    fn either(
        &mut self,
        left: Option<Handle<Expression>>,
        right: Handle<Expression>,
        block: &mut Block,
    ) -> Handle<Expression> {
        let Some(left) = left else { return right };
        let op = BinaryOperator::LogicalOr;
        self.emit(Expression::Binary { op, left, right }, block)
    }

    fn emit(&mut self, expression: Expression, block: &mut Block) -> Handle<Expression> {
        let handle = self.add(expression);
        block.push(
            Statement::Emit(Range::new_from_bounds(handle, handle)),
            Span::UNDEFINED,
        );
        handle
    }
}
