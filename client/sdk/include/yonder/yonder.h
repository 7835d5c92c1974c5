// Yonder's C++ SDK: OpenCL devices on a server, with no OpenCL on this machine.
//
// Every failure is a yonder::Error. A process that forks after it has connected cannot use the SDK
// in the child: calls there throw, and destructors leave the parent's objects alone.
#pragma once

#include "yonder/client.h"
#include "yonder/context.h"
#include "yonder/error.h"
#include "yonder/event.h"
#include "yonder/handle.h"
#include "yonder/image.h"
#include "yonder/launch.h"
#include "yonder/mapped_view.h"
#include "yonder/memory.h"
#include "yonder/program.h"
#include "yonder/queue.h"
