#include "audit/reviews.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/files.hpp"
#include "store/fields.hpp"

namespace pawl {
namespace {

constexpr const char* reviews_schema = "pawl.reviews/v1";

bool is_date(const std::string& text) {
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  return RE2::FullMatch(text, R"((\d{4})-(\d\d)-(\d\d))", &year, &month, &day) &&
         std::chrono::year_month_day(std::chrono::year(year), std::chrono::month(month), std::chrono::day(day)).ok();
}

}  // namespace

Json scope_json(const Scope& scope) {
  return {{"source", std::set(scope.source.begin(), scope.source.end())},
          {"omit", std::set(scope.omit.begin(), scope.omit.end())},
          {"phase", scope.phase}};
}

Json read_audit_file(const std::string& file) {
  Json json = parse_json(read_file(file), file);
  const Fields fields(json, file);
  if (fields.text("schema") != audit_schema || !fields.has("scope"))
    throw Error(file + " is not the result of an audit", "name a file that `pawl audit --json` wrote");
  for (const Fields& overlap : fields.objects("overlaps")) {
    if (overlap.text("id").empty() || overlap.text("code").empty() || overlap.text("evidence").empty() ||
        overlap.texts("regressions").empty()) {
      throw overlap.error("id", "or another key of this overlap is missing",
                          "write the file again with `pawl audit --json`");
    }
  }
  return json;
}

void compare_with_baseline(const Json& baseline, Audit& audit) {
  const bool same_scope = baseline.at("scope") == scope_json(audit.scope);
  std::map<std::string, const Json*> earlier;
  for (const Json& overlap : baseline.at("overlaps")) earlier[overlap.at("id")] = &overlap;
  for (auto& overlap : audit.overlaps) {
    const auto found = earlier.extract(overlap.id);
    overlap.baseline = !same_scope                                          ? "unobserved"
                       : !found                                             ? "new"
                       : found.mapped()->at("evidence") == overlap.evidence ? "unchanged"
                                                                            : "changed";
  }
  std::set<std::string> observed;
  for (const auto& test : audit.tests) {
    if (test.left_out.empty()) observed.insert(test.name);
  }
  for (const auto& [id, overlap] : earlier) {
    const Strings tests = overlap->at("regressions");
    const bool all_observed =
        std::ranges::all_of(tests, [&](const std::string& name) { return observed.contains(name); });
    audit.past.push_back({id, overlap->at("code"), tests, same_scope && all_observed ? "resolved" : "unobserved"});
  }
}

Reviews read_reviews(const std::string& file) {
  const Json json = parse_json(read_file(file), file);
  const Fields fields(json, file);
  if (fields.text("schema") != reviews_schema)
    throw fields.error("schema", fmt::format("must be {}", reviews_schema), "start from --review-template");
  fields.allow_only({"$schema", "schema", "reviews"});
  Reviews reviews;
  std::size_t position = 0;
  for (const Fields& review : fields.objects("reviews")) {
    review.allow_only({"id", "code", "regressions", "evidence", "assessment", "reason", "date"});
    const Json& entry = json["reviews"][position++];
    const bool has_reason = !trim(review.text("reason")).empty();
    if (!has_reason && review.text("date").empty()) continue;  // Still as the template had it.
    if (!has_reason) throw review.error("reason", "is empty", "say why this overlap may stay");
    if (!is_date(review.text("date"))) throw review.error("date", "must be a date", "write it as YYYY-MM-DD");
    reviews[review.text("id")] = entry;
  }
  return reviews;
}

void apply_reviews(const Reviews& reviews, Audit& audit) {
  for (auto& overlap : audit.overlaps) {
    const auto found = reviews.find(overlap.id);
    if (found == reviews.end()) continue;
    const Json& review = found->second;
    // A check that was left out this time takes nothing away; one that found something new does.
    const bool is_news = is_one_of(overlap.assessment, {"unstable", "different_fault_detection"}) &&
                         review.value("assessment", Json()) != overlap.assessment;
    overlap.review =
        review.value("evidence", Json()) == overlap.evidence && !is_news ? "reviewed" : "needs_revalidation";
    overlap.review_reason = review.at("reason");
    overlap.review_date = review.at("date");
  }
}

Json review_template(const Reviews& reviews, const Audit& audit) {
  Reviews all = reviews;
  for (const auto& overlap : audit.overlaps) {
    // A review that needs revalidation stays as it is: copying the new evidence in is the reviewer's act.
    all.try_emplace(overlap.id, Json{{"id", overlap.id},
                                     {"code", overlap.relation.code},
                                     {"regressions", audit.names_of(overlap.tests())},
                                     {"evidence", overlap.evidence},
                                     {"assessment", overlap.assessment},
                                     {"reason", ""},
                                     {"date", ""}});
  }
  Json entries = Json::array();
  for (const auto& [id, entry] : all) entries.push_back(entry);
  return {{"schema", reviews_schema}, {"reviews", entries}};
}

}  // namespace pawl
