#pragma once

#include <vector>

#include "model/report.hpp"

namespace pawl {

/// One report from those of all shards of a run. A shard or a job that is absent is an error in it.
Report merge_shards(const std::vector<Report>& shards);

}  // namespace pawl
