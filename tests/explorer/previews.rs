//! Looking inside members.

use ratatui::style::Color;

use crate::{
    journey::{Journey, LARGE, SMALL},
    support::{Scratch, packing},
};

/// A journey at the preview of a package's one member.
fn previewing(name: &str, bytes: &[u8]) -> Journey {
    let scratch = Scratch::new();
    scratch.package("aips/a.tar.gz", &vec![(name.into(), bytes.into())]);
    let mut journey = Journey::through(&scratch, SMALL);
    journey.keys("⏎2⏎").shows(&["preview, not verified"]);
    journey
}

#[cfg(feature = "pictures")]
fn picture(width: u32, height: u32, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let halves = |x, _| image::Rgb(if x < width / 2 { [250, 0, 0] } else { [0, 0, 250] });
    image::RgbImage::from_fn(width, height, halves).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn json_and_xml_are_highlighted() {
    for (name, text, kind) in [("a.json", r#"{"K": "V"}"#, "JSON"), ("a.xml", r#"<K a="V"/>"#, "XML")] {
        let mut journey = previewing(name, text.as_bytes());
        journey.shows(&[text, kind]);
        let colour = |letter| {
            journey.buffer().content[240..320].iter().find(|cell| cell.symbol() == letter).unwrap().fg
        };
        assert!(colour("K") != colour("V") && colour("K") != Color::Reset);
    }
}

#[test]
fn text_is_decoded_and_a_long_one_says_that_it_is_cut() {
    previewing("latin.txt", b"caf\xe9\r\nau lait").shows(&["1  caf\u{fffd}", "2  au lait"]);
    previewing("wide.txt", b"\xff\xfeh\0i\0").shows(&["1  hi"]);
    previewing("long.txt", "a line of text.\n".repeat(20_000).as_bytes())
        .keys("G")
        .shows(&["16384  a line", "first 256.00 KiB"]);
}

#[test]
fn csv_is_a_table_that_scrolls_sideways() {
    let filler = "x".repeat(39);
    let mut journey =
        previewing("a.csv", format!("name;n;a;b;end\n\"A; B\";7;{filler};{filler};far\n").as_bytes());
    journey.shows(&["name │ n │", "A; B │ 7 │"]).lacks("far").keys("lll").shows(&["far"]);
}

#[test]
fn the_rest_is_hex() {
    previewing("a.bin", b"\0\x01AB").line(&["00000  00 01 41 42", "..AB"]);
}

#[cfg(feature = "pictures")]
#[test]
fn scans_are_pictures_whatever_their_names() {
    use image::ImageFormat::{Jpeg, Png, Tiff};
    for (name, format, caption) in
        [("a.tif", Tiff, "TIFF"), ("a.jpg", Jpeg, "JPEG"), ("a.png", Png, "PNG"), ("scan", Tiff, "TIFF")]
    {
        let mut journey = previewing(name, &picture(400, 300, format));
        journey.shows(&[caption, "400 x 300"]);
        assert!(matches!(journey.buffer()[(25, 12)].bg, Color::Rgb(240.., ..10, ..10)), "{name}");
        assert!(matches!(journey.buffer()[(55, 12)].bg, Color::Rgb(..10, ..10, 240..)), "{name}");
    }
}

#[cfg(not(feature = "pictures"))]
#[test]
fn without_the_feature_a_picture_is_hex() {
    previewing("a.png", b"\x89PNG\r\n\x1a\n\0\0").shows(&["89 50 4e 47", "hex"]).lacks("picture");
}

#[cfg(feature = "pictures")]
#[test]
fn a_picture_that_is_broken_or_too_large_says_so() {
    let mut png = picture(40, 30, image::ImageFormat::Png);
    previewing("cut.png", &png[..60]).shows(&["Not shown as a picture", "89 50 4e 47"]);
    png[16..24].copy_from_slice(&[20_000u32.to_be_bytes(); 2].concat());
    let checksum = crc32fast::hash(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.to_be_bytes());
    previewing("vast.png", &png).shows(&["Not shown as a picture", "limit"]);
}

#[test]
fn the_newest_preview_wins_also_deep_in_a_tar() {
    let scratch = Scratch::new();
    let page = |number| (format!("{number:02}.txt"), format!("page {number}.\n").repeat(20_000).into_bytes());
    let pages: packing::Files = (0..40).map(page).collect();
    scratch.package("aips/a.tar.gz", &pages);
    let mut journey = Journey::through(&scratch, LARGE);
    journey
        .keys("⏎2")
        .hurry("Gkkgjj")
        .settle()
        .shows(&["1  page 2."])
        .hurry("gG")
        .settle()
        .shows(&["1  page 39."]);
    journey.keys("⏎K").shows(&["38.txt", "1  page 38."]);
}
