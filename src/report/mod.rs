//! Presents results to people. A view arranges a [`Page`] and computes nothing, and `render` writes
//! it for a terminal, a browser or TeX.

mod chart;
mod escape;
mod findings;
mod page;
mod render;
mod words;

mod attempt;
mod audit;
mod board;
mod calibration;
mod check;
mod comparison;
mod evidence;
mod mend;
mod plan;

pub use attempt::attempt;
pub use audit::{brief, full, rates_csv, trials_csv, with_trials};
pub use board::{board, board_csv};
pub use calibration::calibration;
pub use check::{JUNIT_OPENING, check_brief, check_comparison, check_full, findings_csv, junit, with_experiments};
pub use check::{SARIF_OPENING, sarif};
pub use comparison::comparison;
pub use evidence::{
    EvidenceScope, blind_page, checked_task_page, experiment_cases, experiment_page, task_page, trial_cases, trial_page,
};
pub use mend::mend;
pub use page::Page;
pub use plan::{audit_plan, gap_plan};
pub use render::csv;
pub use words::or_blank;
