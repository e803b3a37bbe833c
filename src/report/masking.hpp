#pragma once

#include "base/json.hpp"
#include "model/finding.hpp"
#include "model/report.hpp"
#include "tree/secrets.hpp"

namespace pawl {

// Each gives the same with `*` for the secrets in all texts that may quote a test or a build.

Json masked(const Secrets& secrets, Json json);
Report masked(const Secrets& secrets, Report report);
Findings masked(const Secrets& secrets, Findings findings);

}  // namespace pawl
