//! Reads the end of the log of `main`: the command's output, among KFP's and Argo's own lines.

/// How much of the end of a log is read.
pub const LOG_BYTES: usize = 256 << 10;

const COMPONENT_FILE: &str = "ephemeral_component.py\", line ";

pub(crate) struct Log<'a> {
    /// The lines that are neither KFP's nor Argo's, and not blank.
    pub(crate) output: Vec<&'a str>,
    /// The error with which the driver, the importer or the launcher ended.
    pub(crate) fatal: Option<String>,
}

/// An uncaught exception of Python.
pub(crate) struct Exception {
    /// Such as `KeyError: 'amount'`.
    pub(crate) text: String,
    /// The last frame in the component's own source.
    pub(crate) frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    /// From 1, in the source that the SDK compiled.
    pub(crate) line: usize,
    pub(crate) function: Option<String>,
    pub(crate) code: Option<String>,
}

impl<'a> Log<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let (mut log, mut is_in_fatal) = (Self { output: Vec::new(), fatal: None }, false);
        for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            let is_argos = (line.starts_with("time=") && line.contains(" level="))
                || line.starts_with("Error: exit status ");
            if let Some((before, level, message)) = split_glog(line) {
                log.output.extend(Some(before).filter(|before| !before.is_empty()));
                is_in_fatal = level == b'F';
                if is_in_fatal {
                    log.fatal = Some(message.to_owned());
                }
            } else if is_argos || line.starts_with("goroutine ") {
                is_in_fatal = false;
            } else if let Some(fatal) = log.fatal.as_mut().filter(|_| is_in_fatal) {
                fatal.extend([" ", line.trim_start()]);
            } else {
                log.output.push(line);
            }
        }
        log
    }

    pub(crate) fn panic(&self) -> Option<&'a str> {
        self.output.iter().copied().find(|line| line.starts_with("panic: "))
    }

    fn has_started_function(&self) -> bool {
        self.output.iter().any(|line| line.starts_with("[KFP Executor"))
    }

    /// Of chained tracebacks the last counts. One that the component caught and printed does not
    /// start in the SDK's executor, and does not count.
    pub(crate) fn exception(&self) -> Option<Exception> {
        let is_start = |line: &&str| {
            line.ends_with("Traceback (most recent call last):") && !line.starts_with(' ')
        };
        let lines = &self.output[self.output.iter().rposition(is_start)? + 1..];
        let end = lines.iter().position(|line| is_exception(line))?;
        let frames = &lines[..end];
        if self.has_started_function() && !frames.iter().any(|line| line.contains("executor_main"))
        {
            return None;
        }
        let frame = frames.iter().enumerate().rev().find_map(|(index, line)| {
            let place = line.split_once(COMPONENT_FILE)?.1;
            let (number, function) = place
                .split_once(", in ")
                .map_or((place, None), |(number, name)| (number, Some(name)));
            let code = frames.get(index + 1).filter(|next| next.starts_with("    "));
            Some(Frame {
                line: number.parse().ok()?,
                function: function.map(Into::into),
                code: code.map(|code| code.trim().to_owned()),
            })
        });
        // Its message can start with a line break.
        let more = lines.get(end + 1).filter(|_| lines[end].ends_with(':'));
        let text =
            Vec::from_iter([lines[end]].into_iter().chain(more.map(|line| line.trim()))).join(" ");
        Some(Exception { text, frame })
    }

    /// pip's errors, if it failed before the function started.
    pub(crate) fn pip_errors(&self) -> Vec<&'a str> {
        const SIGNS: [&str; 8] = [
            "requirement",
            "distribution",
            "install",
            "wheel",
            "subprocess-exited-with-error",
            "ResolutionImpossible",
            "externally-managed",
            "metadata-generation",
        ];
        // pip goes on after it has said this.
        let is_harmless = |line: &str| line.contains("dependency resolver does not currently");
        let lines = self.output.iter().map(|line| line.trim_start());
        let errors =
            lines.filter(|line| line.starts_with("ERROR: ") || line.starts_with("error: "));
        let errors = Vec::from_iter(errors.filter(|line| !is_harmless(line)));
        let is_pips = errors.iter().any(|line| SIGNS.iter().any(|sign| line.contains(sign)));
        if is_pips && !self.has_started_function() { errors } else { Vec::new() }
    }
}

fn is_exception(line: &str) -> bool {
    let name = line.split(':').next().unwrap_or_default();
    name.chars().all(|next| next.is_alphanumeric() || "_.<>".contains(next))
        && name.contains(|next: char| next == '.' || next.is_uppercase())
}

/// Splits `F1229 14:23:08.882507 744 main.go:58] text` into what stands before it, its level and its
/// text. Output that lacks a line end stands before it.
fn split_glog(line: &str) -> Option<(&str, u8, &str)> {
    const SHAPE: &[u8] = b"L0000 00:00:00.";
    let fits = |(byte, shape): (&u8, &u8)| match shape {
        b'L' => b"IWEF".contains(byte),
        b'0' => byte.is_ascii_digit(),
        _ => byte == shape,
    };
    let start =
        line.as_bytes().windows(SHAPE.len()).position(|bytes| bytes.iter().zip(SHAPE).all(fits))?;
    let (header, text) = line[start..].split_once(']')?;
    header.contains(".go:").then(|| (&line[..start], line.as_bytes()[start], text.trim_start()))
}
