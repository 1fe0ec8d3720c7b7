//! From the arguments of a call to those that give the new parameters the same values.

use std::ops::Range;

use tree_sitter::Node;

use super::change::{Change, Slot};
use super::effects::Effects;
use super::list::{Entry, Piece};
use super::{Dialect, Kind, List, Parameter, Source};

/// One call. Offsets are bytes.
#[derive(Clone, Debug)]
pub struct Call {
    /// Where the name starts that it calls.
    pub name: usize,
    /// Whether its first argument is the receiver.
    pub receiver: Receiver,
    /// Whether it is an example in a comment or a string.
    pub is_example: bool,
    /// Whether it makes an object of whatever class its method was called on.
    pub is_dynamic: bool,
    pub(crate) list: List,
    /// One for each item of the list.
    pub(crate) arguments: Vec<Argument>,
}

/// Whether a call's first argument is its receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// It is not.
    Apart,
    /// It is if the function takes one, since the call goes by way of a type.
    ByType,
    /// The same, provided that the name which starts at this byte is a type's.
    IfType(usize),
    /// It is, whatever the function takes.
    First,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Positional,
    Keyword(String),
    Spread,
    KeywordSpread,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub form: Form,
    /// Without its keyword.
    pub value: Range<usize>,
    pub effects: Effects,
    /// Whether it needs parentheses after a keyword.
    pub is_loose: bool,
    /// Whether it may give several values, as long as it is the only argument.
    pub may_be_many: bool,
}

impl Argument {
    pub(crate) fn new(source: &Source, form: Form, value: Node) -> Self {
        let effects = Effects::of(source, value);
        Self { form, value: value.byte_range(), effects, is_loose: false, may_be_many: false }
    }
}

impl Source {
    /// Whether a default means the same when each call makes it anew, in any file.
    pub(crate) fn is_constant(&self, value: Node) -> bool {
        let is_plain =
            !self.code(value).contains(['[', '{', '(', '\n']) || self.code(value) == "()";
        is_plain && Effects::of(self, value).is_constant()
    }
}

impl Call {
    pub(crate) fn new(
        name: Node,
        receiver: Receiver,
        list: List,
        arguments: Vec<Argument>,
    ) -> Self {
        Self {
            name: name.start_byte(),
            receiver,
            is_example: false,
            is_dynamic: false,
            list,
            arguments,
        }
    }
}

/// Which arguments of a call go to which old parameters.
pub(super) struct Binding<'a> {
    change: &'a Change,
    call: &'a Call,
    /// How many arguments at the start are no parameter's.
    skipped: usize,
    /// By parameter.
    given: Vec<Vec<usize>>,
    /// The positional arguments from a spread on, and the parameter at which they begin.
    tail: (Vec<usize>, usize),
    keyword_spreads: Vec<usize>,
}

/// What a new parameter gets.
#[derive(Clone, Copy)]
enum Value<'a> {
    Old(usize),
    New(&'a str),
}

/// A new argument, with the keyword that it goes by.
type Passed<'a> = (Option<&'a str>, Value<'a>);

const SPREAD: &str = "spreads its arguments, so it is unknown which is which";

impl<'a> Binding<'a> {
    /// `None` where an argument has no parameter.
    pub(super) fn new(change: &'a Change, call: &'a Call, has_receiver: bool) -> Option<Self> {
        let is_first = call.receiver == Receiver::First;
        let skipped = usize::from(is_first || (has_receiver && change.takes_receiver));
        let receivers = call.arguments.get(..skipped).or(is_first.then_some(&[]))?;
        receivers.iter().all(|it| it.form == Form::Positional).then_some(())?;
        let old = &change.old;
        let of_kind = |kind| old.iter().position(|it| it.kind == kind);
        let (mut given, mut tail, mut keyword_spreads) = (vec![vec![]; old.len()], vec![], vec![]);
        let mut next = 0;
        for (at, argument) in call.arguments.iter().enumerate().skip(skipped) {
            let has_place = old.get(next).is_some_and(Parameter::has_position);
            match (&argument.form, of_kind(Kind::Rest)) {
                (Form::KeywordSpread, _) => keyword_spreads.push(at),
                (Form::Keyword(name), _) => {
                    let named = old.iter().position(|it| it.takes_keyword() && it.name == *name);
                    named.is_none_or(|it| given[it].is_empty()).then_some(())?;
                    given[named.or(of_kind(Kind::KeywordRest))?].push(at);
                }
                _ if !tail.is_empty() => tail.push(at),
                (Form::Positional, _) if has_place => {
                    given[next].push(at);
                    next += 1;
                }
                (_, Some(rest)) if !has_place => given[rest].push(at),
                (Form::Spread, _) => tail.push(at),
                (Form::Positional, _) => return None,
            }
        }
        let skipped = receivers.len();
        Some(Self { change, call, skipped, given, tail: (tail, next), keyword_spreads })
    }

    /// Whether every required parameter may get an argument.
    pub(super) fn is_whole(&self) -> bool {
        let lacks = |at: usize| self.given[at].is_empty() && !self.may_be_spread(at);
        !(0..self.given.len()).any(|at: usize| self.change.old[at].is_required() && lacks(at))
    }

    fn is_in_tail(&self, old: usize) -> bool {
        !self.tail.0.is_empty() && old >= self.tail.1 && self.change.old[old].kind <= Kind::Rest
    }

    fn may_be_spread(&self, old: usize) -> bool {
        let it = &self.change.old[old];
        let by_name =
            it.kind == Kind::KeywordRest || (it.takes_keyword() && self.given[old].is_empty());
        self.is_in_tail(old) || (by_name && !self.keyword_spreads.is_empty())
    }

    /// The items of the new list, or `None` where the call stays as it is. `unnamed` are the
    /// parameters that some declaration calls otherwise. `Err` says what the call does that stands in the way.
    pub(super) fn rearranged(
        &self,
        source: &Source,
        unnamed: &[String],
    ) -> Result<Option<Vec<Entry>>, String> {
        let (arguments, dialect) = (&self.call.arguments, source.calls.dialect());
        let code = |at: usize| source.text.get(arguments[at].value.clone()).unwrap_or_default();
        for (at, parameter) in self.change.removed() {
            if self.may_be_spread(at) {
                return Err(SPREAD.to_owned());
            } else if self.given[at].iter().any(|&it| arguments[it].effects.runs) {
                return Err(format!("would lose the side effects of its `{}`", parameter.name));
            }
        }
        let passed = self.passed(dialect, unnamed)?;
        let order =
            passed.iter().filter_map(|it| if let Value::Old(at) = it.1 { Some(at) } else { None });
        let order = Vec::from_iter(order);
        for (place, &later) in order.iter().enumerate().filter(|_| !order.is_sorted()) {
            let precedes = |&&it: &&usize| {
                it < later
                    && arguments[it].effects.precedes(code(it), &arguments[later].effects, source)
            };
            if let Some(&earlier) = order[place..].iter().find(precedes) {
                let [earlier, later] = [earlier, later].map(|at| excerpt(code(at)));
                return Err(format!(
                    "would evaluate `{later}` before `{earlier}`, which may matter"
                ));
            }
        }
        let entries = Vec::from_iter(passed.into_iter().map(|it| self.entry(it)));
        let items = self.call.list.items.iter().enumerate();
        let is_same = entries
            .iter()
            .cloned()
            .eq(items.map(|(at, it)| (Some(at), vec![Piece::Old(it.code.clone())])));
        let takes_many = self.change.old.iter().any(Parameter::is_rest);
        if !is_same && takes_many && matches!(&arguments[..], [only] if only.may_be_many) {
            return Err(format!("may get several arguments from `{}`", excerpt(code(0))));
        }
        Ok((!is_same).then_some(entries))
    }

    fn entry(&self, (keyword, value): Passed<'_>) -> Entry {
        let lead = keyword.map(|name| format!("{name}="));
        let at = match value {
            Value::New(code) => return (None, vec![Piece::New(lead.unwrap_or_default() + code)]),
            Value::Old(at) => at,
        };
        let Argument { form, value, is_loose, .. } = &self.call.arguments[at];
        let (value, new) = (Piece::Old(value.clone()), |text: &str| Piece::New(text.to_owned()));
        let pieces = match (form, lead) {
            (Form::Keyword(_), None) => vec![value],
            (Form::Positional, Some(lead)) if *is_loose => {
                vec![new(&lead), new("("), value, new(")")]
            }
            (Form::Positional, Some(lead)) => vec![new(&lead), value],
            _ => vec![Piece::Old(self.call.list.items[at].code.clone())],
        };
        (Some(at), pieces)
    }

    /// The new arguments in order. Each goes by position or by name as it did, where it can.
    fn passed(&self, dialect: &Dialect, unnamed: &[String]) -> Result<Vec<Passed<'a>>, String> {
        let (slots, arguments) = (&self.change.new, &self.call.arguments);
        let values = slots.iter().map(|it| self.values(it, dialect));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        let is_named =
            |it: &Value| matches!(it, Value::Old(at) if arguments[*at].form != Form::Positional);
        let needs_position = |(slot, values): (&Slot, &Vec<Value>)| {
            let is_disputed =
                unnamed.contains(&slot.parameter.name) && !values.iter().any(is_named);
            let kind = slot.parameter.kind;
            !values.is_empty()
                && (matches!(kind, Kind::Positional | Kind::Rest)
                    || (kind == Kind::Either && is_disputed))
        };
        let forced = slots.iter().zip(&values).rposition(needs_position).map_or(0, |at| at + 1);
        let tail = self.place_of_tail()?;
        if tail.is_some_and(|tail| forced > tail) {
            return Err(SPREAD.to_owned());
        }

        let mut passed = Vec::from_iter((0..self.skipped).map(|at| (None, Value::Old(at))));
        let (mut named, mut is_in_order) = (Vec::new(), true);
        for (at, (slot, values)) in slots.iter().zip(values).enumerate() {
            let Parameter { kind, name, .. } = &slot.parameter;
            is_in_order &=
                *kind == Kind::Either && !values.is_empty() && !values.iter().any(is_named);
            is_in_order &= tail.is_none();
            if at >= tail.unwrap_or(forced) && !is_in_order {
                let keyword = (*kind != Kind::KeywordRest).then_some(name.as_str());
                named.extend(values.into_iter().map(|it| match it {
                    Value::Old(_) => (Some(name.as_str()), it),
                    Value::New(_) => (keyword, it),
                }));
            } else if !values.is_empty() {
                is_in_order |= at < forced && *kind == Kind::Positional;
                passed.extend(values.into_iter().map(|it| (None, it)));
            } else if slot.from.is_some_and(|it| self.may_be_spread(it)) {
                return Err(SPREAD.to_owned());
            } else {
                let filler = dialect.absent.or(slot.parameter.constant());
                let filler = filler
                    .ok_or_else(|| format!("would have to pass `{name}`: add it to `payload`"))?;
                passed.push((None, Value::New(filler)));
            }
        }
        passed.extend(self.tail.0.iter().map(|&at| (None, Value::Old(at))));
        named.extend(self.keyword_spreads.iter().map(|&at| (None, Value::Old(at))));
        let first_spread = self.keyword_spreads.first().map_or(usize::MAX, |at| 2 * at);
        named.sort_by_key(|it| if let Value::Old(at) = it.1 { 2 * at + 1 } else { first_spread });
        passed.extend(named);
        Ok(passed)
    }

    fn values(&self, slot: &'a Slot, dialect: &Dialect) -> Result<Vec<Value<'a>>, String> {
        let (new, value) = (&slot.parameter, slot.value.as_deref());
        let Some(from) = slot.from else {
            let keyword = Form::Keyword(new.name.clone());
            let takes = |(at, old): (usize, &Parameter)| {
                old.kind == Kind::KeywordRest
                    && self.given[at].iter().any(|&it| self.call.arguments[it].form == keyword)
            };
            if new.takes_keyword() && self.change.old.iter().enumerate().any(takes) {
                return Err(format!(
                    "passes a `{}` already, which the new parameter would take",
                    new.name
                ));
            }
            return Ok(Vec::from_iter(value.map(Value::New)));
        };
        let old = &self.change.old[from];
        if !self.given[from].is_empty() {
            return Ok(self.given[from].iter().copied().map(Value::Old).collect());
        }
        let is_lacking = old.loses_default(new);
        if self.may_be_spread(from) {
            let is_cut_off =
                old.takes_keyword() && !new.takes_keyword() && !self.keyword_spreads.is_empty();
            let is_doubtful = is_lacking || is_cut_off || (old.is_optional && value.is_some());
            return if is_doubtful { Err(SPREAD.to_owned()) } else { Ok(Vec::new()) };
        }
        let absent = dialect.absent.filter(|_| old.default.is_none());
        match value.or(old.constant().or(absent).filter(|_| is_lacking)) {
            None if is_lacking => {
                Err(format!("relies on the default of `{}`: add it to `payload`", new.name))
            }
            value => Ok(Vec::from_iter(value.map(Value::New))),
        }
    }

    /// The new parameter at which a spread begins. Those that it may fill must still follow each other.
    fn place_of_tail(&self) -> Result<Option<usize>, String> {
        if self.tail.0.is_empty() {
            return Ok(None);
        }
        let filled =
            Vec::from_iter((0..self.given.len()).filter(|&at| self.is_in_tail(at)).map(Some));
        let slots = self.change.new.iter().filter(|it| it.parameter.kind <= Kind::Rest);
        let origins = Vec::from_iter(slots.map(|it| it.from));
        let first = filled.first().and_then(|first| origins.iter().position(|it| it == first));
        let first = first.unwrap_or(origins.len());
        origins[first..]
            .starts_with(&filled)
            .then_some(Some(first))
            .ok_or_else(|| SPREAD.to_owned())
    }
}

/// The start of some code.
fn excerpt(code: &str) -> String {
    let line = code.lines().next().unwrap_or_default();
    let shown = &line[..line.floor_char_boundary(40)];
    format!("{shown}{}", if shown.len() < code.len() { "…" } else { "" })
}
