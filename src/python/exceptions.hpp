#pragma once

#include "base/json.hpp"
#include "base/process.hpp"
#include "model/manifest.hpp"

namespace pawl {

/// The signature of an exception that the adapter described.
Signature exception_signature(const Json& failure, const Call& call, const Strings& skip_frames);

/// The signature of a call that hung or took its process down.
Signature death_signature(const Termination& end, const Call& call);

}  // namespace pawl
