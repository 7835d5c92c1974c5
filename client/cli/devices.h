// `yonder devices`: lists the devices of servers.
#pragma once

#include <string>

namespace yonder::cli {

struct DevicesOptions {
  std::string server;
  bool json = false;
};

// Returns the exit status, which is 1 if any server has failed.
int Devices(const DevicesOptions& options);

// The part that needs the SDK. It is a module, since loading gRPC would delay every `yonder run`
// and would spare `yonder bench` a cost that real programs pay.
extern "C" __attribute__((visibility("default"))) int YonderListDevices(const char* servers,
                                                                        bool json);

}  // namespace yonder::cli
