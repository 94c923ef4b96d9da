//! Turns an expression of overrides into SPIR-V constants that a driver computes.

use naga::{
    BinaryOperator, Expression, Handle, Literal, MathFunction, Override, ScalarKind, UnaryOperator,
};
use spirv::Op;

use crate::analysis::OPERATORS;
use crate::base::Map;
use crate::base::NumberKind::{self, Boolean, Signed, Unsigned};
use crate::module::Id;
use crate::rewrite::Editor;

/// A constant, and the kind of number that WGSL takes it for. In SPIR-V every integer is unsigned.
type Value = (Id, NumberKind);

/// Each override's specialization constant, and its second one if it has one, by name.
pub(super) type Specialized<'a> = Map<&'a str, (Id, Option<Id>)>;

pub(super) struct SizeWriter<'a, 'm> {
    editor: Editor<'m>,
    source: &'a naga::Module,
    specialized: &'a Specialized<'a>,
    /// The value of each of the source's expressions so far, or `None` if SPIR-V cannot compute it.
    values: Vec<Option<Value>>,
}

impl<'a, 'm> SizeWriter<'a, 'm> {
    /// Writes all the expressions of `source`. The linker removes those that nothing uses.
    pub fn new(
        editor: Editor<'m>,
        source: &'a naga::Module,
        specialized: &'a Specialized<'a>,
    ) -> Self {
        let mut writer = Self {
            editor,
            source,
            specialized,
            values: Vec::new(),
        };
        // An expression comes after all that it uses.
        for (_, expression) in source.global_expressions.iter() {
            let value = writer.expression(expression);
            writer.values.push(value);
        }
        writer
    }

    /// The default of the override `name`, unless it needs floats or vectors.
    pub fn default_of(&self, name: &str) -> Option<Id> {
        let mut overrides = self.source.overrides.iter();
        let (_, found) = overrides.find(|it| it.1.name.as_deref() == Some(name))?;
        Some(self.value(found.init?)?.0)
    }

    fn value(&self, handle: Handle<Expression>) -> Option<Value> {
        *self.values.get(handle.index())?
    }

    fn expression(&mut self, expression: &Expression) -> Option<Value> {
        Some(match *expression {
            Expression::Literal(Literal::U32(value)) => self.number(value, Unsigned),
            Expression::Literal(Literal::I32(value)) => self.number(value.cast_unsigned(), Signed),
            Expression::Literal(Literal::Bool(value)) => self.number(value.into(), Boolean),
            Expression::ZeroValue(ty) => self.number(0, kind_of(&self.source.types[ty].inner)?),
            Expression::Constant(it) => self.value(self.source.constants[it].init)?,
            Expression::Override(it) => self.overridden(&self.source.overrides[it])?,
            Expression::Unary { op, expr } => match (op, self.value(expr)?) {
                (UnaryOperator::Negate, value) => self.negate(value)?,
                (UnaryOperator::LogicalNot, value) => self.apply("!", &[value])?,
                (UnaryOperator::BitwiseNot, value) => self.apply("~", &[value])?,
            },
            Expression::Binary { op, left, right } => {
                self.apply(operator(op), &[self.value(left)?, self.value(right)?])?
            }
            Expression::Select {
                condition,
                accept,
                reject,
            } => self.select(
                self.value(condition)?,
                self.value(accept)?,
                self.value(reject)?,
            ),
            Expression::As { expr, target } => self.convert(
                self.value(expr)?,
                kind_of(&naga::TypeInner::Scalar(target))?,
            )?,
            Expression::Bitcast { expr, ty } => {
                (self.value(expr)?.0, kind_of(&self.source.types[ty].inner)?)
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                ..
            } => {
                let given = [Some(arg), arg1, arg2].into_iter().flatten();
                self.math(
                    fun,
                    &given.map(|it| self.value(it)).collect::<Option<Vec<_>>>()?,
                )?
            }
            _ => return None,
        })
    }

    fn overridden(&mut self, declared: &Override) -> Option<Value> {
        let kind = kind_of(&self.source.types[declared.ty].inner)?;
        let &(first, second) = self.specialized.get(declared.name.as_deref()?)?;
        let own = self.unsigned((first, kind));
        let Some(second) = second else {
            return Some(own);
        };
        let is_set = self.apply("==", &[(first, kind), (second, kind)])?;
        Some(self.select(is_set, own, self.value(declared.init?)?))
    }

    fn math(&mut self, function: MathFunction, arguments: &[Value]) -> Option<Value> {
        let (operator, a, b) = match (function, arguments) {
            (MathFunction::Min, &[a, b]) => ("<", a, b),
            (MathFunction::Max, &[a, b]) => (">", a, b),
            (MathFunction::Abs, &[a @ (_, Unsigned)]) => return Some(a),
            (MathFunction::Abs, &[a]) => (">", a, self.negate(a)?),
            (MathFunction::Clamp, &[value, low, high]) => {
                ("<", self.math(MathFunction::Max, &[value, low])?, high)
            }
            _ => return None,
        };
        let takes_first = self.apply(operator, &[a, b])?;
        Some(self.select(takes_first, a, b))
    }

    fn convert(&mut self, value: Value, kind: NumberKind) -> Option<Value> {
        let (zero, one) = (self.number(0, Unsigned), self.number(1, kind));
        match (value.1 == Boolean, kind == Boolean) {
            (true, false) => Some(self.select(value, one, zero)),
            (false, true) => self.apply("!=", &[value, zero]),
            _ => Some((value.0, kind)),
        }
    }

    fn negate(&mut self, value: Value) -> Option<Value> {
        let zero = self.number(0, value.1);
        self.apply("-", &[zero, value])
    }

    /// Shaders have no bit cast for constants, but an addition may change the signedness.
    fn unsigned(&mut self, value: Value) -> Value {
        if value.1 != Signed {
            return value;
        }
        let zero = self.editor.index(0);
        self.operation(Op::IAdd, Signed, &[value.0, zero])
    }

    fn apply(&mut self, operator: &str, operands: &[Value]) -> Option<Value> {
        let kind = operands[0].1;
        let row = |kind| OPERATORS.iter().find(|it| (it.1, it.2) == (operator, kind));
        let &(op, ..) = row(kind).or(row(Unsigned))?;
        let compares = matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=");
        let ids = Vec::from_iter(operands.iter().map(|it| it.0));
        Some(self.operation(op, if compares { Boolean } else { kind }, &ids))
    }

    fn select(&mut self, condition: Value, accept: Value, reject: Value) -> Value {
        self.operation(Op::Select, accept.1, &[condition.0, accept.0, reject.0])
    }

    fn operation(&mut self, op: Op, kind: NumberKind, operands: &[Id]) -> Value {
        let words = Vec::from_iter(
            [op as u32]
                .into_iter()
                .chain(operands.iter().map(|id| id.0)),
        );
        let ty = self.ty(kind);
        (self.editor.constant(Op::SpecConstantOp, ty, &words), kind)
    }

    fn number(&mut self, value: u32, kind: NumberKind) -> Value {
        let ty = self.ty(kind);
        (self.editor.scalar(ty, value.into()), kind)
    }

    fn ty(&mut self, kind: NumberKind) -> Id {
        let uint = self.editor.uint();
        if kind == Boolean {
            self.editor.booleans_like(uint)
        } else {
            uint
        }
    }
}

fn kind_of(ty: &naga::TypeInner) -> Option<NumberKind> {
    let naga::TypeInner::Scalar(scalar) = ty else {
        return None;
    };
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => Some(Boolean),
        (ScalarKind::Uint, 4) => Some(Unsigned),
        (ScalarKind::Sint, 4) => Some(Signed),
        _ => None,
    }
}

fn operator(op: BinaryOperator) -> &'static str {
    use BinaryOperator::*;
    match op {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And | LogicalAnd => "&",
        InclusiveOr | LogicalOr => "|",
        ExclusiveOr => "^",
        ShiftLeft => "<<",
        ShiftRight => ">>",
    }
}
