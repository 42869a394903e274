// Answers questions about register and LDS budgets, one number a line.
// A line of input is `target PROCESSOR FEATURES`, or a function's name and up to three arguments.
#include "machine.h"

#include <functional>
#include <map>
#include <optional>
#include <sstream>

using namespace llvm;
using Subtarget = const MCSubtargetInfo *;

namespace llvm::AMDGPU {
int getTotalNumVGPRs(bool unified, int agprs, int vgprs);
namespace IsaInfo {
unsigned getEUsPerCU(Subtarget);
unsigned getLocalMemorySize(Subtarget);
unsigned getMaxWorkGroupsPerCU(Subtarget, unsigned workItems);
unsigned getWavesPerWorkGroup(Subtarget, unsigned workItems);
unsigned getTotalNumSGPRs(Subtarget);
unsigned getAddressableNumSGPRs(Subtarget);
unsigned getSGPRAllocGranule(Subtarget);
unsigned getSGPREncodingGranule(Subtarget);
unsigned getNumExtraSGPRs(Subtarget, bool vcc, bool flatScratch, bool xnack);
unsigned getNumSGPRBlocks(Subtarget, unsigned sgprs);
unsigned getMaxNumSGPRs(Subtarget, unsigned waves, bool addressable);
unsigned getMinNumSGPRs(Subtarget, unsigned waves);
unsigned getTotalNumVGPRs(Subtarget);
unsigned getAddressableNumArchVGPRs(Subtarget);
unsigned getAddressableNumVGPRs(Subtarget, unsigned dynamicBlock);
unsigned getVGPRAllocGranule(Subtarget, unsigned dynamicBlock, std::optional<bool>);
unsigned getVGPREncodingGranule(Subtarget, std::optional<bool>);
unsigned getEncodedNumVGPRBlocks(Subtarget, unsigned vgprs, std::optional<bool>);
unsigned getAllocatedNumVGPRBlocks(Subtarget, unsigned vgprs, unsigned dynamicBlock, std::optional<bool>);
unsigned getNumWavesPerEUWithNumVGPRs(Subtarget, unsigned vgprs, unsigned dynamicBlock);
unsigned getMaxNumVGPRs(Subtarget, unsigned waves, unsigned dynamicBlock);
unsigned getMinNumVGPRs(Subtarget, unsigned waves, unsigned dynamicBlock);
} // namespace IsaInfo
} // namespace llvm::AMDGPU

int main() {
  std::unique_ptr<Machine> machine;
  Subtarget s = nullptr;
  unsigned a = 0, b = 0, c = 0;
#define ASK(name, ...) {#name, [&] { return AMDGPU::IsaInfo::name(__VA_ARGS__); }}
  const std::map<std::string, std::function<unsigned()>> functions = {
      ASK(getEUsPerCU, s),
      ASK(getLocalMemorySize, s),
      ASK(getMaxWorkGroupsPerCU, s, a),
      ASK(getWavesPerWorkGroup, s, a),
      ASK(getTotalNumSGPRs, s),
      ASK(getAddressableNumSGPRs, s),
      ASK(getSGPRAllocGranule, s),
      ASK(getSGPREncodingGranule, s),
      ASK(getNumExtraSGPRs, s, a, b, c),
      ASK(getNumSGPRBlocks, s, a),
      ASK(getMaxNumSGPRs, s, a, b),
      ASK(getTotalNumVGPRs, s),
      ASK(getAddressableNumArchVGPRs, s),
      ASK(getAddressableNumVGPRs, s, a),
      ASK(getVGPRAllocGranule, s, a, {}),
      ASK(getVGPREncodingGranule, s, {}),
      ASK(getEncodedNumVGPRBlocks, s, a, {}),
      ASK(getAllocatedNumVGPRBlocks, s, a, b, {}),
      ASK(getNumWavesPerEUWithNumVGPRs, s, a, b),
      ASK(getMaxNumVGPRs, s, a, b),
      ASK(getMinNumVGPRs, s, a, b),
      ASK(getMinNumSGPRs, s, a),
      {"combinedVGPRs", [&] { return AMDGPU::getTotalNumVGPRs(s->checkFeatures("+gfx90a-insts"), b, a); }},
  };
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  for (std::string line, name; std::getline(std::cin, line);) {
    std::istringstream words(line);
    words >> name;
    if (name == "target") {
      std::string processor, features;
      words >> processor >> features;
      machine = std::make_unique<Machine>(processor, features);
      s = machine->subtarget.get();
    } else {
      a = b = c = 0;
      words >> a >> b >> c;
      std::cout << functions.at(name)() << '\n';
    }
  }
}
