#include "report/html.hpp"

#include "base/hash.hpp"
#include "base/templates.hpp"
#include "report/json_output.hpp"
#include "report/ledger_output.hpp"
#include "report/masking.hpp"
#include "report/terminal.hpp"
#include "verify/verify_one.hpp"

namespace pawl {
namespace {

/// The file's text, but only if it is still what the evidence was taken from.
std::optional<std::string> text_if_unchanged(const Workspace& workspace, const std::string& file,
                                             const std::string& hash) {
  try {
    auto text = workspace.read(file);
    return text && sha256(*text) == hash ? text : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Json cards_json(const Workspace& workspace, Strings& damage) {
  Json cards = Json::array();
  for (const auto& id : known_ids(workspace)) {
    const auto card = load_card(workspace, id, damage);
    if (!card) continue;
    const Finding& finding = card->finding;
    cards.push_back({{"id", id},
                     {"status", to_string(finding.status)},
                     {"target", finding.target},
                     {"title", finding.signature.headline()},
                     {"rows", Json::array()}});
    for (const auto& [label, text] : card_rows(*card)) cards.back()["rows"].push_back(Json::array({label, text}));
    const auto& manifest = finding.manifest;
    if (!manifest || manifest->adopted() || !manifest->binding.files.contains(manifest->test.file)) continue;
    if (const auto text =
            text_if_unchanged(workspace, manifest->test.file, manifest->binding.files.at(manifest->test.file)))
      cards.back()["source"] = shorten(*text, 3000);
  }
  return cards;
}

/// The source lines at which arcs start or end.
Json excerpts_json(const Workspace& workspace, const Toolbox& tools, const Json& audit) {
  std::map<std::string, std::set<int>> wanted;
  for (const Json& arc : audit.at("arcs")) {
    const std::string file = arc.at("file");
    wanted[file].insert(std::abs(arc.at("from").get<int>()));
    if (const Language* language = tools.language_of(file); language != nullptr && language->arcs_end_at_lines())
      wanted[file].insert(std::abs(arc.at("to").get<int>()));
  }
  Json excerpts = Json::array();
  for (const Json& source : audit.at("sources")) {
    const Strings lines =
        split_lines(text_if_unchanged(workspace, source.at("file"), source.at("sha256")).value_or(""));
    for (const int line : wanted[source.at("file")]) {
      if (line >= 1 && static_cast<std::size_t>(line) <= lines.size())
        excerpts.push_back(Json::array({source.at("file"), line, shorten(lines[line - 1], 200)}));
    }
  }
  return excerpts;
}

}  // namespace

std::string html_page(const Workspace& workspace, const Toolbox& tools, const Report& report, const Json& audit,
                      const Findings& range) {
  Strings damage;
  const Json data{
      {"project", workspace.root.filename()},
      {"time", timestamp()},
      {"report", report_json(report)},
      {"cards", cards_json(workspace, damage)},
      {"fixes", range.ledger ? Json{{"summary", summary_of(*range.ledger, range.survey && range.survey->dry_run)},
                                    {"next", range.ledger->next},
                                    {"changes", ledger_json(*range.ledger)}}
                             : Json()},
      {"audit", audit},
      {"excerpts", audit.is_null() ? Json::array() : excerpts_json(workspace, tools, audit)}};
  const auto& files = embedded_files();
  // With no "<" in it, the data cannot end its script element. The script shows it only as text.
  return render_template("html/page.html.mustache",
                         {{"data", replace_all(compact_json(masked(Secrets::of(workspace), data)), "<", "\\u003c")},
                          {"style", files.at("html/page.css")},
                          {"script", files.at("html/page.js")}});
}

}  // namespace pawl
