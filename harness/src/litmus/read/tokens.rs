//! Words and signs, each with its line.

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {cause}")]
pub struct Malformed {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

pub(super) type Result<T> = std::result::Result<T, Malformed>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    /// Empty at the end of the file.
    pub(super) text: &'s str,
    line: usize,
    offset: usize,
}

/// Far more than any test has. Names are looked up in lists, and this keeps that quick.
const MOST_TOKENS: usize = 20_000;
const COMMENTS: [(&str, &str); 2] = [("(*", "*)"), ("<<", ">>")];
const PAIRS: [&str; 6] = ["/\\", "\\/", "==", "!=", "<=", ">="];

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Token<'_> {
    pub(super) fn blame(self, cause: impl Into<String>) -> Malformed {
        Malformed { line: self.line, cause: cause.into() }
    }

    pub(super) fn is_not(self, expected: &str) -> Malformed {
        match self.text {
            "" => self.blame(format!("expected {expected}, but the file ends")),
            text => self.blame(format!("expected {expected}, but found `{}`", text.escape_debug())),
        }
    }

    pub(super) fn is_name(self) -> bool {
        self.text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
    }

    pub(super) fn is_register(self) -> bool {
        let digits = self.text.strip_prefix('r').unwrap_or_default();
        !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit())
    }

    pub(super) fn starts_number(self) -> bool {
        self.text.starts_with(|it: char| it.is_ascii_digit() || it == '-')
    }
}

pub(super) struct Tokens<'s> {
    source: &'s str,
    /// The last is the end of the file.
    tokens: Vec<Token<'s>>,
    next: usize,
}

impl<'s> Tokens<'s> {
    pub(super) fn new(source: &'s str) -> Result<Self> {
        let (mut tokens, mut line, mut offset) = (Vec::<Token<'_>>::new(), 1, 0);
        let mut in_heading = true;
        while let Some(first) = source[offset..].chars().next() {
            let rest = &source[offset..];
            let comment = COMMENTS.iter().find(|(opening, _)| rest.starts_with(opening));
            let (length, is_token) = if let Some((opening, closing)) = comment {
                let unclosed = || Malformed { line, cause: format!("`{opening}` is never closed") };
                (rest[2..].find(closing).ok_or_else(unclosed)? + 4, false)
            } else if let Some(length) = description(rest).filter(|_| in_heading) {
                (length, false)
            } else if is_in_word(first) {
                (rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()), true)
            } else if PAIRS.iter().any(|pair| rest.starts_with(pair)) {
                (2, true)
            } else {
                (first.len_utf8(), !first.is_whitespace())
            };
            let text = &rest[..length];
            if is_token && tokens.len() == MOST_TOKENS {
                let cause = format!("a test has at most {MOST_TOKENS} words and signs");
                return Err(Malformed { line, cause });
            }
            if is_token {
                tokens.push(Token { text, line, offset });
                in_heading &= text != "{";
            }
            let breaks = text.match_indices(['\n', '\r']);
            line += breaks.filter(|(at, _)| !rest[*at..].starts_with("\r\n")).count();
            offset += length;
        }
        let line = tokens.last().map_or(1, |last| last.line);
        tokens.push(Token { text: "", line, offset });
        Ok(Self { source, tokens, next: 0 })
    }

    pub(super) fn peek(&self) -> Token<'s> {
        self.ahead(0)
    }

    pub(super) fn ahead(&self, count: usize) -> Token<'s> {
        self.tokens[(self.next + count).min(self.tokens.len() - 1)]
    }

    pub(super) fn previous(&self) -> Token<'s> {
        self.tokens[self.next.saturating_sub(1)]
    }

    pub(super) fn take(&mut self) -> Token<'s> {
        let token = self.peek();
        self.next += usize::from(!token.text.is_empty());
        token
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek().text == text;
        self.next += usize::from(is_there);
        is_there
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.lacks(&format!("`{text}`"))) }
    }

    /// Blames what should follow the last token on that token's line.
    pub(super) fn lacks(&self, expected: &str) -> Malformed {
        Token { line: self.previous().line, ..self.peek() }.is_not(expected)
    }

    /// What the next word stands for in `table`.
    pub(super) fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        let token = self.take();
        let found = table.iter().find(|(word, _)| *word == token.text);
        found.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let words: Vec<_> = table.iter().map(|(word, _)| format!("`{word}`")).collect();
            token.is_not(&format!("one of {}", words.join(", ")))
        })
    }

    pub(super) fn location(&mut self) -> Result<Token<'s>> {
        let token = self.take();
        let fits = token.is_name() && !token.is_register();
        if fits { Ok(token) } else { Err(token.is_not("a location")) }
    }

    pub(super) fn register(&mut self) -> Result<Token<'s>> {
        let token = self.take();
        if token.is_register() { Ok(token) } else { Err(token.is_not("a register, such as `r0`")) }
    }

    /// `P1` or `1`.
    pub(super) fn thread(&mut self) -> Result<u32> {
        let token = self.take();
        let digits = token.text.strip_prefix('P').unwrap_or(token.text);
        digits.parse().map_err(|_| token.is_not("a thread, such as `P0`"))
    }

    pub(super) fn count(&mut self) -> Result<u32> {
        let token = self.take();
        token.text.parse().map_err(|_| token.is_not("a number"))
    }

    pub(super) fn constant(&mut self) -> Result<i64> {
        let (is_negative, token) = (self.eat("-"), self.take());
        let digits = token.text.strip_prefix("0x");
        let magnitude = digits.map_or_else(|| token.text.parse(), |it| u64::from_str_radix(it, 16));
        let value = magnitude.ok().and_then(|magnitude| match (is_negative, digits) {
            (true, _) => 0_i64.checked_sub_unsigned(magnitude),
            (false, Some(_)) => Some(magnitude.cast_signed()),
            (false, None) => magnitude.try_into().ok(),
        });
        value.ok_or_else(|| token.is_not("a signed number of at most 64 bits"))
    }

    /// The text from `first` to the last token taken, on one line.
    pub(super) fn text_since(&self, first: Token<'_>) -> String {
        let last = self.previous();
        let text = &self.source[first.offset..last.offset + last.text.len()];
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// The length of the quoted text at the start of `rest`.
fn description(rest: &str) -> Option<usize> {
    rest.strip_prefix('"')?.find('"').map(|length| length + 2)
}
