//! The rules on one inventory, and on the inventories of one object together.

use serde_json::{Value, json};

use super::*;

type Change = fn(&mut Value);

#[test]
fn each_inventory_is_held_to_its_own_digest() {
    audit("p", &edited(&object(), INVENTORY, "Ingest", "ingest"))
        .is("damaged", &["checksum-mismatch inventory.json"])
        .says("[E060]");
    audit("p", &edited(&three_versions(), "v1/inventory.json", "Ingest", "ingest"))
        .is("damaged", &["checksum-mismatch v1/inventory.json"]);
    let lost = three_versions().into_iter().filter(|(name, _)| name != "v2/inventory.json").collect();
    audit("p", &lost).is("damaged", &["member-missing v2/inventory.json"]);
}

#[test]
fn a_sidecar_has_one_form_and_one_algorithm() {
    fails(&without(&three_versions(), "v3/inventory.json.sha512"), "invalid", "E058");
    fails(&edited(&object(), "inventory.json.sha512", INVENTORY, ""), "invalid", "E061");
    fails(&with(&object(), "inventory.json.sha512", "00 inventory.json"), "invalid", "E061");
    let other = packing::checksum_list("sha256", &object()[1..2].into());
    fails(&with(&object(), "inventory.json.sha256", other), "invalid", "E059");
}

#[test]
fn the_fixity_block_is_checked_too() {
    let with_fixity = |block: Value| changed(&object(), "", |inventory| inventory["fixity"] = block);
    let md5 = packing::hex("md5", b"The second.\n");
    audit("p", &with_fixity(json!({ "md5": { &md5: [SECOND] }, "size": { "12": [SECOND] } }))).intact();
    audit("p", &with_fixity(json!({ "whirlpool": { "00": [SECOND] } })))
        .intact()
        .warns(&["unknown-algorithm"]);
    fails(&with_fixity(json!({ "md5": { packing::hex("md5", b"other"): [SECOND] } })), "damaged", "E093");
    fails(&with_fixity(json!({ "size": { "13": [SECOND] } })), "damaged", "E093");
    fails(&with_fixity(json!({ "md5": { &md5: [SECOND], md5.to_uppercase(): [] } })), "invalid", "E097");
    fails(&with_fixity(json!({ "md5": { "no digest": [SECOND] } })), "invalid", "E057");
    fails(&with_fixity(json!({ "md5": { &md5: ["v1/content/absent"] } })), "damaged", "E057 E093");
    fails(&with_fixity(json!({ "md5": [] })), "invalid", "E057");
    fails(&with_fixity(Value::Null), "invalid", "E111");
}

#[test]
fn each_broken_rule_of_an_inventory_gives_its_code() {
    let rows: [(&str, Change); _] = [
        ("E033", |inventory| *inventory = json!([])),
        ("E102", |inventory| inventory["note"] = json!("")),
        ("E036", |inventory| _ = remove(inventory, "id")),
        ("E036", |inventory| _ = remove(inventory, "type")),
        ("E036", |inventory| _ = remove(inventory, "head")),
        ("E036", |inventory| _ = remove(inventory, "digestAlgorithm")),
        ("E037", |inventory| inventory["id"] = json!(7)),
        ("E037", |inventory| inventory["id"] = json!("")),
        ("E038", |inventory| inventory["type"] = json!("inventory")),
        ("E038", |inventory| inventory["type"] = json!("https://ocfl.io/1.0/spec/#inventory")),
        ("E025 E039", |inventory| inventory["digestAlgorithm"] = json!("md5")),
        ("E039", |inventory| inventory["digestAlgorithm"] = json!("sha256")),
        ("E040", |inventory| inventory["head"] = json!("v2")),
        ("E017", |inventory| inventory["contentDirectory"] = json!("a/b")),
        ("E018", |inventory| inventory["contentDirectory"] = json!("..")),
        ("E108", |inventory| inventory["contentDirectory"] = json!("")),
        ("E016 E021", |inventory| inventory["contentDirectory"] = json!("stuff")),
        ("E041", |inventory| _ = remove(inventory, "manifest")),
        ("E106", |inventory| inventory["manifest"] = json!([])),
        ("E014 E041 E042 E043 E107", |inventory| _ = remove(inventory, "versions")),
        ("E008 E014 E042 E107", |inventory| inventory["versions"] = json!({})),
        ("E014 E042 E045 E107", |inventory| inventory["versions"] = json!([])),
        ("E047", |inventory| inventory["versions"]["v1"] = json!("")),
        ("E096 E101 E107", |inventory| {
            inventory["manifest"][second_digest().to_uppercase()] = json!([SECOND])
        }),
    ];
    for (codes, change) in rows {
        fails(&changed(&object(), "", change), "invalid", codes);
    }
    fails(&with_inventory(&object(), "{\"digestAlgorithm\":"), "invalid", "E033");
    let twice = text(&object(), INVENTORY).replacen('{', "{\"head\":\"v1\",", 1);
    fails(&with_inventory(&object(), twice), "invalid", "E033");
}

#[test]
fn each_broken_rule_of_a_content_path_gives_its_code() {
    let rows = [
        ("E101", json!([SECOND, SECOND])),
        ("E100", json!([SECOND, "/v1/content/two.txt"])),
        ("E099", json!([SECOND, "v1/content/../content/two.txt"])),
        ("E092", json!([SECOND, 2])),
        ("E023 E092", json!([])),
        ("E035", json!(["v1\\content\\two.txt"])),
    ];
    for (codes, paths) in rows {
        let object = changed(&object(), "", |inventory| inventory["manifest"][second_digest()] = paths);
        fails(&object, "invalid", codes);
    }
}

#[test]
fn each_broken_rule_of_a_version_gives_its_code() {
    let rows: [(&str, Change); _] = [
        ("E102", |version| version["note"] = json!("")),
        ("E048", |version| _ = remove(version, "created")),
        ("E048", |version| _ = remove(version, "state")),
        ("E049", |version| version["created"] = json!("2004-11-09T11:33:21")),
        ("E094", |version| version["message"] = json!([])),
        ("E054", |version| version["user"] = json!({ "address": "mailto:a@example.org" })),
        ("E050", |version| version["state"]["ab".repeat(64)] = json!(["lost"])),
        ("E050", |version| version["state"][second_digest().to_uppercase()] = json!(["again"])),
        ("E107", |version| _ = remove(&mut version["state"], &second_digest())),
        ("E051", |version| version["state"][second_digest()] = json!("two.txt")),
        ("E052", |version| version["state"][second_digest()] = json!(["a//b"])),
        ("E053", |version| version["state"][second_digest()] = json!(["a/"])),
        ("E095", |version| version["state"][second_digest()] = json!(["a", "a/b"])),
    ];
    for (codes, change) in rows {
        fails(
            &changed(&object(), "", |inventory| change(&mut inventory["versions"]["v1"])),
            "invalid",
            codes,
        );
    }
}

#[test]
fn a_broken_rule_does_not_keep_the_content_from_being_checked() {
    let object = changed(&object(), "", |inventory| inventory["versions"]["v1"]["state"] = json!(7));
    fails(&spoiled(&object, SECOND), "damaged", "E050 E092");
    let without_root_inventory = without(&three_versions(), INVENTORY);
    fails(&spoiled(&without_root_inventory, SECOND), "damaged", "E063 E092");
}

#[test]
fn an_earlier_inventory_must_agree_with_the_root_inventory() {
    let rows: [(&str, Change); _] = [
        ("E037 E110", |inventory| inventory["id"] = json!("other")),
        ("E016 E019 E020 E021", |inventory| inventory["contentDirectory"] = json!("stuff")),
        ("E103", |inventory| inventory["type"] = json!("https://ocfl.io/1.0/spec/#inventory")),
        ("E066", |inventory| inventory["versions"]["v1"]["state"][second_digest()] = json!(["renamed"])),
        ("E066", |inventory| _ = remove(&mut inventory["versions"]["v1"]["state"], &second_digest())),
        ("E023 E050 E066", |inventory| _ = remove(&mut inventory["manifest"], &second_digest())),
    ];
    for (codes, change) in rows {
        fails(&changed(&three_versions(), "v2/", change), "invalid", codes);
    }
    let first: Value = serde_json::from_str(&text(&three_versions(), "v1/inventory.json")).unwrap();
    fails(&changed(&three_versions(), "v2/", |inventory| *inventory = first), "invalid", "E040");
    let reword: Change = |inventory| inventory["versions"]["v1"]["message"] = json!("Reworded");
    audit("p", &changed(&three_versions(), "v2/", reword)).intact();
    fails(&changed(&three_versions(), "v3/", reword), "invalid", "E064");
}

#[test]
fn an_earlier_inventory_may_have_another_algorithm_and_edition() {
    let in_sha256 = |second: &[u8]| {
        changed(&three_versions(), "v1/", |inventory| {
            let mut json = inventory.to_string().replace(&second_digest(), &packing::hex("sha256", second));
            for (_, bytes) in payload() {
                json = json.replace(&packing::hex("sha512", &bytes), &packing::hex("sha256", &bytes));
            }
            *inventory =
                serde_json::from_str(&json.replace("sha512", "sha256").replace("/1.1/", "/1.0/")).unwrap();
        })
    };
    audit("p", &in_sha256(b"The second.\n")).intact().warns(&[]);
    fails(&in_sha256(b"other"), "damaged", "E092");
}

#[test]
fn an_upgrade_that_left_the_old_declaration_gives_a_warning() {
    let declared_1_0 = with(&without(&three_versions(), "0="), "0=ocfl_object_1.0", "ocfl_object_1.0\n");
    fails(&declared_1_0, "invalid", "E038");
    let upgraded = changed(&declared_1_0, "v1/", |inventory| {
        inventory["type"] = json!("https://ocfl.io/1.0/spec/#inventory")
    });
    audit("p", &upgraded).intact().warns(&["record-tolerated"]).says("[E038]");
}

#[test]
fn what_tools_write_for_no_value_is_accepted() {
    let sparse = changed(&object(), "", |inventory| {
        inventory["contentDirectory"] = Value::Null;
        inventory["fixity"] = json!({ "md5": {} });
        let version = &mut inventory["versions"]["v1"];
        version["created"] = json!("2021-03-31T08:22:37.241208990-05:00");
        version["message"] = Value::Null;
        version["user"] = json!({ "name": "", "address": null });
    });
    audit("p", &sparse).intact().warns(&[]);
}

#[test]
fn a_null_fixity_fails_in_1_0_too() {
    let of_1_0 = changed(&without(&object(), "0="), "", |inventory| {
        inventory["type"] = json!("https://ocfl.io/1.0/spec/#inventory");
        inventory["fixity"] = Value::Null;
    });
    fails(&with(&of_1_0, "0=ocfl_object_1.0", "ocfl_object_1.0\n"), "invalid", "E111");
}

#[test]
fn records_as_people_save_them() {
    for saved in as_saved(&text(&object(), INVENTORY)) {
        audit("p", &with_inventory(&object(), saved)).intact().verified(2, 2);
    }
    for name in ["0=ocfl_object_1.1", "inventory.json.sha512"] {
        for saved in as_saved(&text(&object(), name)) {
            audit("p", &with(&object(), name, saved)).intact();
        }
    }
    let escaped = text(&object(), INVENTORY).replace('/', "\\/").replace("\"id\"", "\"\\u0069d\"");
    audit("p", &with_inventory(&object(), escaped)).intact().verified(2, 2);
}

#[test]
fn another_inventory_makes_no_object() {
    let shelves = listed(&packing::files(&[(INVENTORY, "{\"shelves\": 3}")]));
    assert_eq!(audit("p.zip", &shelves).intact().0["standards"], json!(["checksums"]));
}
