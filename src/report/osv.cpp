#include "report/osv.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"

namespace pawl {

Json osv_json(const Bisection& bisection) {
  Json events = Json::array({Json{{"introduced", bisection.introduced.id}}});
  if (bisection.fixed) events.push_back(Json{{"fixed", bisection.fixed->id}});
  for (const auto& fix : bisection.other_fixes) events.push_back(Json{{"fixed", fix}});
  const Json range{{"type", "GIT"}, {"repo", bisection.origin}, {"events", events}};
  // The schema keeps the prefix x_ for IDs that no database has given out.
  Json record{{"schema_version", "1.6.0"},
              {"id", "x_PAWL-" + bisection.id.substr(4)},
              {"modified", timestamp()},
              {"summary", shorten(bisection.failure, 117)}};
  if (bisection.fixed) record["details"] = "Fixed by: " + bisection.fixed->subject;
  for (const auto& ref : bisection.refs) {
    static const RE2 advisory(R"(CVE-\d{4}-\d+|GHSA(-\w{4}){3}|OSV-\d+-\d+)");
    static const RE2 address(R"(https?://\S+)");
    if (RE2::FullMatch(ref, advisory)) record["aliases"].push_back(ref);
    if (RE2::FullMatch(ref, address)) record["references"].push_back({{"type", "WEB"}, {"url", ref}});
  }
  const Strings seen =
      where(bisection.affected_tags, [&](const std::string& tag) { return !is_in(tag, bisection.guessed_tags); });
  record["affected"] = Json::array({Json{{"ranges", Json::array({range})}, {"versions", seen}}});
  return record;
}

}  // namespace pawl
