#pragma once

#include "base/json.hpp"
#include "report/terminal.hpp"

namespace pawl {

/// The fixes as a Markdown table that also reads well as it is. Empty if there are none.
/// `escape` makes text safe for where the table goes.
std::string ledger_table(const Ledger& ledger, std::string (*escape)(std::string_view));

/// "3 of 4 fixes guarded (75%); 1 unguarded".
std::string summary_of(const Ledger& ledger, bool is_dry_run);

/// The table, and what it takes to write a test by hand for each fix that a search has left open.
void write_ledger(Page& page, const Ledger& ledger, bool verbose);

Json ledger_json(const Ledger& ledger);

}  // namespace pawl
