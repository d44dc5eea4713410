//! Renders markup. Every string is made printable and then escaped, whatever the template says.

use std::io::{self, Write};

use minijinja::{Environment, Value, value::Serde};
use serde::Serialize;

use crate::model::text;

/// `name` must end in `.html` or `.xml`, which turns escaping on.
pub fn render(output: &mut dyn Write, name: &str, template: &str, context: impl Serialize) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.set_formatter(|output, state, value| match value.as_str().map(text::printable) {
        Some(std::borrow::Cow::Owned(safe)) => minijinja::escape_formatter(output, state, &Value::from(safe)),
        _ if value.is_none() => Ok(()),
        _ => minijinja::escape_formatter(output, state, value),
    });
    environment.add_template(name, template).map_err(io::Error::other)?;
    let rendered = environment
        .get_template(name)
        .and_then(|template| template.render_captured_to(Serde(context), &mut *output).map(drop));
    rendered.map_err(io::Error::other)?;
    writeln!(output)
}
