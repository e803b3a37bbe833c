#pragma once

#include "audit/evidence.hpp"
#include "base/json.hpp"
#include "report/terminal.hpp"

namespace pawl {

Json audit_json(const Audit& audit);
void write_audit(Page& page, const Audit& audit);

}  // namespace pawl
