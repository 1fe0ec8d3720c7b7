//! Random faults.

use serde_json::json;
use warden_testkit::Step;

/// The steps for one request: usually none.
pub(crate) fn roll(dice: &mut fastrand::Rng, share: f64) -> Vec<Step> {
    if dice.f64() >= share {
        return Vec::new();
    }
    match dice.u8(..14) {
        0 => vec![Step::crash("chaos: crashed before answering")],
        1 => vec![Step::Answer, Step::crash("chaos: crashed after answering")],
        2 => vec![Step::Hang],
        3 => vec![Step::StopReading, Step::Hang],
        4 => vec![Step::garbage()],
        5 => vec![Step::oversized_frame()],
        6 => vec![Step::banner()],
        7 => vec![Step::noise()],
        8 => vec![Step::FloodLog(500, 1000)],
        9 => vec![Step::content_modified()],
        10 => vec![Step::error(-32603, "chaos: internal error")],
        11 => {
            vec![Step::Request(format!("chaos-{}", dice.u64(..)).into(), "x/y".into(), json!({}))]
        }
        12 => vec![Step::request("workspace/configuration", json!({"items": [{"section": "a"}]}))],
        _ => vec![Step::Sleep(dice.u64(..200))],
    }
}
