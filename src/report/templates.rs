//! The HTML page and the PREMIS document are rendered from templates. Every string that a template prints
//! is first made printable and then escaped as markup, whatever the template says.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use minijinja::{Environment, Value, value::Serde};
use serde::Serialize;

use crate::model::text;

/// Renders a template, and ends the line. `name` must end in `.html` or `.xml`, which turns escaping on.
pub fn render(output: &mut dyn Write, name: &str, source: &str, variables: impl Serialize) -> io::Result<()> {
    let mut environment = escaping_environment();
    environment.add_template(name, source).map_err(io::Error::other)?;
    let template = environment.get_template(name).map_err(io::Error::other)?;
    template.render_captured_to(Serde(variables), &mut *output).map_err(io::Error::other)?;
    writeln!(output)
}

fn escaping_environment<'a>() -> Environment<'a> {
    let mut environment = Environment::new();
    environment.set_formatter(|output, state, value| {
        // A value that is absent prints as nothing.
        if value.is_none() {
            return Ok(());
        }
        // `printable` makes a copy only if it had to change the string.
        if let Some(Cow::Owned(printable)) = value.as_str().map(text::printable) {
            return minijinja::escape_formatter(output, state, &Value::from(printable));
        }
        minijinja::escape_formatter(output, state, value)
    });
    environment
}
