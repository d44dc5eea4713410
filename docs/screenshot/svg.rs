//! A terminal's screen as SVG. Lines and blocks are drawn as shapes, so that they join up in any font.

use vt100::{Cell, Color, Screen};

const WIDTH: usize = 9;
const HEIGHT: usize = 18;
const MARGIN: usize = 12;

/// The terminal's own two colours.
pub struct Theme {
    pub ink: &'static str,
    pub paper: &'static str,
}

fn paint(colour: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Idx(index @ 232..) => [8 + 10 * (index - 232); 3],
        Color::Idx(index @ 16..) => [36, 6, 1].map(|place| level((index - 16) / place % 6)),
        _ => return default.into(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A cell's foreground and background.
fn paints(cell: &Cell, theme: &Theme) -> (String, String) {
    let (ink, paper) = (paint(cell.fgcolor(), theme.ink), paint(cell.bgcolor(), theme.paper));
    if cell.inverse() { (paper, ink) } else { (ink, paper) }
}

/// The outline of a line or block character from its cell's corner, and the width of its stroke.
fn shape(symbol: &str) -> Option<(&'static str, u8)> {
    Some(match symbol {
        "─" => ("m0 9.5h9", 1),
        "━" => ("m0 9.5h9", 3),
        "│" => ("m4.5 0v18", 1),
        "╭" => ("m9 9.5q-4.5 0-4.5 4.5v4", 1),
        "╮" => ("m0 9.5q4.5 0 4.5 4.5v4", 1),
        "╰" => ("m9 9.5q-4.5 0-4.5-4.5v-5", 1),
        "╯" => ("m0 9.5q4.5 0 4.5-4.5v-5", 1),
        "▀" => ("m0 4.5h9", 9),
        "▄" => ("m0 13.5h9", 9),
        "█" => ("m0 9h9", 18),
        _ => return None,
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn render(screen: &Screen, theme: &Theme) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (mut strokes, mut words) = (std::collections::BTreeMap::<_, String>::new(), String::new());
    for row in 0..rows {
        let y = MARGIN + usize::from(row) * HEIGHT;
        let cells: Vec<(usize, &Cell)> = (MARGIN..)
            .step_by(WIDTH)
            .zip((0..columns).filter_map(|column| screen.cell(row, column)))
            .collect();
        for &(x, cell) in &cells {
            let (ink, paper) = paints(cell, theme);
            let layers =
                [(shape("█").filter(|_| paper != theme.paper), paper), (shape(cell.contents()), ink)];
            for (layer, (shape, colour)) in layers.into_iter().enumerate() {
                if let Some((outline, width)) = shape {
                    *strokes.entry((layer, width, colour)).or_default() += &format!("M{x} {y}{outline}");
                }
            }
        }
        let is_letter = |cell: &Cell| !cell.contents().trim().is_empty() && shape(cell.contents()).is_none();
        let style = |cell: &Cell| (is_letter(cell), paints(cell, theme).0, cell.bold(), cell.italic());
        for run in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let (true, ink, is_bold, is_italic) = style(run[0].1) else { continue };
            let places: Vec<String> = run.iter().map(|(x, _)| x.to_string()).collect();
            let text: String = run.iter().map(|(_, cell)| cell.contents()).collect();
            let weight = if is_bold { r#" font-weight="bold""# } else { "" };
            let slant = if is_italic { r#" font-style="italic""# } else { "" };
            words += &format!(
                r#"<text x="{}" y="{}" fill="{ink}"{weight}{slant}>{}</text>"#,
                places.join(" "),
                y + 14,
                escaped(&text)
            );
        }
        words.push('\n');
    }
    let path = |((_, width, colour), outlines): ((usize, u8, String), String)| {
        let edges = if width > 1 { r#" shape-rendering="crispEdges""# } else { "" };
        format!("<path stroke=\"{colour}\" stroke-width=\"{width}\"{edges} d=\"{outlines}\"/>\n")
    };
    let (width, height) =
        (usize::from(columns) * WIDTH + 2 * MARGIN, usize::from(rows) * HEIGHT + 2 * MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" fill=\"none\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"15\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{}\"/>\n{}{words}</svg>\n",
        theme.paper,
        strokes.into_iter().map(path).collect::<String>(),
    )
}
