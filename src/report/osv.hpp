#pragma once

#include "base/json.hpp"
#include "upkeep/bisect.hpp"

namespace pawl {

/// A record in the format of https://ossf.github.io/osv-schema/.
Json osv_json(const Bisection& bisection);

}  // namespace pawl
