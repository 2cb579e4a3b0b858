#pragma once

// Declares which members of a struct are stored.

/// Names the members of a struct that base/stored_json.h stores. It goes inside the struct, so that a member and its
/// storage are declared together, without the cost of compiling the JSON library.
#define FIRN_STORED_MEMBERS(...)                              \
  static constexpr const char* kStoredMembers = #__VA_ARGS__; \
  template <class Visit>                                      \
  void visit_stored(const Visit& visit) {                     \
    visit(__VA_ARGS__);                                       \
  }                                                           \
  template <class Visit>                                      \
  void visit_stored(const Visit& visit) const {               \
    visit(__VA_ARGS__);                                       \
  }
