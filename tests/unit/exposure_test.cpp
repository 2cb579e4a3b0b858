// The rules for addresses other than loopback, which no test may listen on.
#include "server/http/exposure.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace firn::server {
namespace {

std::string refusal_of(const Exposure& exposure) {
  try {
    check_exposure(exposure);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Exposure, LoopbackNeedsNothing) {
  for (const char* address : {"127.0.0.1", "127.8.9.10", "::1"}) EXPECT_EQ(refusal_of({address}), "");
}

TEST(Exposure, AnyOtherAddressNeedsAPasswordAndTls) {
  for (const char* address : {"0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"}) {
    EXPECT_NE(refusal_of({.address = address, .has_tls = true}).find("needs a password"), std::string::npos);
    EXPECT_NE(refusal_of({.address = address, .tls_waived = true}).find("needs a password"), std::string::npos);
    EXPECT_NE(refusal_of({.address = address, .requires_login = true}).find("--tls-cert"), std::string::npos);
    EXPECT_EQ(refusal_of({.address = address, .requires_login = true, .has_tls = true}), "");
    EXPECT_EQ(refusal_of({.address = address, .requires_login = true, .tls_waived = true}), "");
  }
  EXPECT_NE(refusal_of({"127.0.0.1.test", true, true}).find("not an IP address"), std::string::npos);
}

TEST(Exposure, AHostIsAnAddressOrAnAllowedName) {
  const auto from = [](const char* host) { return HttpRequest{.headers = {{"host", host}}}; };
  EXPECT_NO_THROW(check_host_and_origin(from("[::1]:8085"), true, {}));
  EXPECT_NO_THROW(check_host_and_origin(from("192.0.2.1:8085"), false, {}));
  EXPECT_THROW(check_host_and_origin(from("192.0.2.1:8085"), true, {}), Refusal);
  EXPECT_THROW(check_host_and_origin(from("page.test"), false, {"firn.test"}), Refusal);
  EXPECT_THROW(check_host_and_origin({}, false, {}), Refusal);
}

TEST(Exposure, OnlyAClientOnThisMachineIsLocal) {
  EXPECT_TRUE(is_local({.headers = {{"host", "localhost"}}, .peer = "127.0.0.1"}));
  EXPECT_FALSE(is_local({.headers = {{"host", "localhost"}}, .peer = "192.0.2.1"}));
}

}  // namespace
}  // namespace firn::server
