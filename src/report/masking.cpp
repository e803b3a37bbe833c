#include "report/masking.hpp"

namespace pawl {
namespace {

void mask_quotes(const Secrets& secrets, Json& json, bool is_quote) {
  if (json.is_string() && is_quote) json = secrets.hide(json.get<std::string>());
  if (!json.is_structured()) return;
  for (const auto& field : json.items()) {
    mask_quotes(secrets, field.value(),
                is_quote || is_one_of(field.key(), {"reason", "message", "messages", "title", "rows", "notes",
                                                    "warnings", "errors", "summary", "details"}));
  }
}

template <typename Result>
void mask_messages(const Secrets& secrets, Result& result) {
  for (Strings* list : {&result.notes, &result.warnings, &result.errors}) {
    for (auto& message : *list) message = secrets.hide(message);
  }
}

}  // namespace

Json masked(const Secrets& secrets, Json json) {
  mask_quotes(secrets, json, false);
  return json;
}

Report masked(const Secrets& secrets, Report report) {
  mask_messages(secrets, report);
  for (RevertedFix& fix : report.reverted_fixes) fix.message = secrets.hide(fix.message);
  for (Row& row : report.rows) {
    for (std::string* text : {&row.judgement.reason.text, &row.title}) *text = secrets.hide(*text);
  }
  return report;
}

Findings masked(const Secrets& secrets, Findings findings) {
  mask_messages(secrets, findings);
  if (!findings.ledger) return findings;
  for (Account& account : findings.ledger->accounts) account.reason = secrets.hide(account.reason);
  return findings;
}

}  // namespace pawl
