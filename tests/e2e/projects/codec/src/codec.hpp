#pragma once

#include <cstddef>
#include <stdexcept>

namespace codec {

struct Rejected : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Obeys each capital letter in `text`.
int run(const char* text, std::size_t size);

}  // namespace codec
