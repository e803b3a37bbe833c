#pragma once

#include "adopt/search_step.hpp"

namespace pawl {

/// A fix whose lines were rewritten, or whose bug other code keeps away today, can still show on its commits.
/// Of `tests`, which pass today, returns those that are worth a proof there.
Sightings find_reds_on_old_code(const Services& services, SearchStep& step, Round round, const Runnables& tests);

}  // namespace pawl
