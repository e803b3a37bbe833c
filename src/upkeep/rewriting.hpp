#pragma once

#include "check/services.hpp"

namespace pawl {

/// `fresh`, which is pawl's new text for a generated test, with all that people have added to its file.
/// `plain` is the text that pawl would write without a pin. Throws if the two cannot be joined.
std::string keep_additions(const Services& services, const Manifest& recorded, const std::string& file,
                           const std::string& fresh, const std::function<std::string()>& plain);

}  // namespace pawl
