#pragma once

#include "capture/capture.hpp"

namespace pawl {

/// `scan --since`: for each fix that no test notices, searches for an input that tells today's code from the same with
/// the fix undone. It saves as it goes, and returns what it has after an interrupt.
Findings search_gaps(const Services& services, const Strings& targets, const std::string& since,
                     const std::string& grep, const ScanOptions& scan, const CaptureOptions& options);

}  // namespace pawl
