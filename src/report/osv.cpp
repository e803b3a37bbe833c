#include "report/osv.hpp"

#include <re2/re2.h>

namespace pawl {

Json osv_json(const Bisection& bisection) {
  Json events = Json::array({Json{{"introduced", bisection.affected_since}}});
  if (bisection.fixed) events.push_back(Json{{"fixed", bisection.fixed->id}});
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
  record["affected"] = Json::array({Json{{"ranges", Json::array({range})}, {"versions", bisection.affected_tags}}});
  return record;
}

}  // namespace pawl
