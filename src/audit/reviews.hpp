#pragma once

#include <map>
#include <string>

#include "audit/evidence.hpp"
#include "base/json.hpp"

namespace pawl {

inline constexpr const char* audit_schema = "pawl.audit/v1";

/// An earlier audit's JSON. Throws if the file is none.
Json read_audit_file(const std::string& file);
void compare_with_baseline(const Json& baseline, Audit& audit);

/// The filled-in entries of a file of reviews, by overlap. Throws if one lacks its reason or its date.
using Reviews = std::map<std::string, Json>;
Reviews read_reviews(const std::string& file);
void apply_reviews(const Reviews& reviews, Audit& audit);

/// The reviews so far, and an entry to fill in for each overlap that has no valid one.
Json review_template(const Reviews& reviews, const Audit& audit);

Json scope_json(const Scope& scope);

}  // namespace pawl
