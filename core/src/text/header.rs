//! Reads what comes before a kernel's first statement.

use super::VERSION;
use super::error::{Cause, Fault, offset_of};
use super::lexer::{Kind, Lexer, unmarked};
use super::reader::Reader;
use crate::ir::{Convention, Elem, Item, Options, ParameterKind};
use core::num::NonZeroU32;

pub(super) const A_TYPE: &str = "a type, such as `f32` or `u8x4`. A vector has 2, 4 or 8 components, or 16 or 32 in at most 32 bytes";

const AMBIGUOUS_COMMA: &str =
    "this comma is ambiguous: leave it out if it marks thousands, or else put a space after it";

/// A word of the header, the option it sets, and the value it sets that to.
pub(super) type Flag = (&'static str, fn(&mut Options) -> &mut bool, bool);

pub(super) const FLAGS: [Flag; 4] = [
    ("unchecked", |options| &mut options.checked, false),
    ("contract", |options| &mut options.contract, true),
    ("fast_math", |options| &mut options.fast_math, true),
    ("no_alias", |options| &mut options.no_alias, true),
];

pub(super) struct Declaration<'s> {
    pub(super) kind: ParameterKind,
    pub(super) name: &'s str,
    pub(super) item: Item,
    pub(super) rank: u8,
}

pub(super) fn version<'s>(lexer: &mut Lexer<'s>) -> Result<u32, Fault<'s>> {
    lexer.skip_newlines();
    if !lexer.eat("scopegen") {
        return Err(lexer.expected("the format's version, `scopegen 2`"));
    }
    let written = lexer.peek().text;
    let version = lexer.read::<NonZeroU32>("a version, from 1")?.get();
    if version > VERSION { Err(Cause::NewerVersion.at(written)) } else { Ok(version) }
}

/// Reads `kernel name`.
pub(super) fn name<'s>(lexer: &mut Lexer<'s>) -> Result<&'s str, Fault<'s>> {
    lexer.expect("`kernel`")?;
    match lexer.peek().kind {
        Kind::Word | Kind::Marked => Ok(unmarked(lexer.take().text)),
        _ => Err(lexer.expected("the kernel's name")),
    }
}

/// Reads the list of parameters, handing each to `declare`.
pub(super) fn parameters<'s>(
    lexer: &mut Lexer<'s>,
    mut declare: impl FnMut(Declaration<'s>) -> Result<(), Fault<'s>>,
) -> Result<(), Fault<'s>> {
    lexer.expect("`(`")?;
    let mut latest = ParameterKind::Input;
    loop {
        lexer.skip_newlines();
        if lexer.eat(")") {
            return Ok(());
        }
        let written = lexer.peek().text;
        let declaration = parameter(lexer)?;
        // Any other order would hide the one that a launcher has to follow.
        if declaration.kind < latest {
            return Err(Cause::Invalid("list inputs, then outputs, then scalars").at(written));
        }
        latest = declaration.kind;
        declare(declaration)?;
        lexer.skip_newlines();
        if !lexer.eat(",") && lexer.peek().text != ")" {
            return Err(lexer.expected("`,` or `)`"));
        }
    }
}

fn parameter<'s>(lexer: &mut Lexer<'s>) -> Result<Declaration<'s>, Fault<'s>> {
    let kind = lexer.read("`input`, `output`, `scalar` or `)`")?;
    let name = lexer.name()?;
    lexer.expect("`:`")?;
    let item = lexer.read(A_TYPE)?;
    let rank: u32 = if lexer.eat("rank") { lexer.read("a number of dimensions")? } else { 0 };
    // The builder names the limit, which is far lower.
    Ok(Declaration { kind, name, item, rank: rank.try_into().unwrap_or(u8::MAX) })
}

/// What stands between the parameters and the body.
pub(super) struct Attributes {
    pub(super) block_size: [u32; 3],
    pub(super) cluster_size: [u32; 3],
    pub(super) index_type: Elem,
    pub(super) options: Options,
}

/// Reads the attributes, and the `{` after them.
pub(super) fn attributes<'s>(reader: &mut Reader<'s, '_, '_, '_>) -> Result<Attributes, Fault<'s>> {
    let (mut block, mut cluster, mut convention, mut index) = (None, None, None, None);
    let mut options = Options::default();
    loop {
        let lexer = &mut reader.lexer;
        lexer.skip_newlines();
        let word = lexer.take().text;
        let repeated = match word {
            "{" => break,
            "block" => block.replace(size(reader, "a number of threads, from 1")?).is_some(),
            "cluster" => cluster.replace(size(reader, "a number of blocks, from 1")?).is_some(),
            "index" => index.replace(index_type(lexer)?).is_some(),
            "convention" => convention.replace(lexer.read("`plain` or `cubecl`")?).is_some(),
            _ => {
                let unknown = Cause::Expected(
                    "`{`, `block`, `cluster`, `convention`, `index`, `unchecked`, `contract`, `fast_math` or `no_alias`",
                );
                let flag = FLAGS.iter().find(|(name, ..)| *name == word);
                let &(_, option, value) = flag.ok_or(unknown.at(word))?;
                core::mem::replace(option(&mut options), value) == value
            }
        };
        if repeated {
            return Err(Cause::Invalid("it is given twice").at(word));
        }
    }
    options.convention = convention.unwrap_or(Convention::Plain);
    let (block_size, cluster_size) = (block.unwrap_or([256, 1, 1]), cluster.unwrap_or([1; 3]));
    Ok(Attributes { block_size, cluster_size, index_type: index.unwrap_or(Elem::U32), options })
}

fn index_type<'s>(lexer: &mut Lexer<'s>) -> Result<Elem, Fault<'s>> {
    let elem = [Elem::U32, Elem::U64].into_iter().find(|it| lexer.eat(it.name()));
    elem.ok_or_else(|| lexer.expected("`u32` or `u64`"))
}

fn size<'s>(
    reader: &mut Reader<'s, '_, '_, '_>,
    expected: &'static str,
) -> Result<[u32; 3], Fault<'s>> {
    let mut size = [1; 3];
    for (axis, count) in size.iter_mut().enumerate() {
        let comma = reader.lexer.peek().text;
        if axis > 0 && !reader.lexer.eat(",") {
            break;
        }
        // No block has over 1,024 threads, so `2,128` has only one meaning.
        let text = reader.lexer.peek().text;
        if axis > 0 && offset_of(text, comma) == 1 && text.len() == 3 && text.starts_with('0') {
            return Err(Cause::Invalid(AMBIGUOUS_COMMA).at(comma));
        }
        *count = if reader.has_expressions {
            let term = reader.constant()?;
            let count = term.typed(Elem::U32).ok().map(|it| it.bits() as u32).filter(|it| *it > 0);
            count.ok_or(Cause::Expected(expected).at(term.text))?
        } else {
            reader.lexer.read::<NonZeroU32>(expected)?.get()
        };
    }
    Ok(size)
}
