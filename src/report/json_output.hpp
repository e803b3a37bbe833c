#pragma once

#include "base/json.hpp"
#include "capture/catalog.hpp"
#include "model/report.hpp"
#include "upkeep/bisect.hpp"

namespace pawl {

inline constexpr const char* findings_schema = "pawl.findings/v1";
inline constexpr const char* bisect_schema = "pawl.bisect/v1";
inline constexpr const char* report_schema = "pawl.report/v1";

Json findings_json(const Findings& findings, const Config& config);

/// A list of one finding, with its evidence.
Json card_json(const Card& card, const Strings& warnings, const Config& config);
Json bisection_json(const Bisection& bisection);

Json report_json(const Report& report);

/// Reads what `report_json` wrote. Errors name `file`.
Report read_report(std::string_view text, const std::string& file);

}  // namespace pawl
