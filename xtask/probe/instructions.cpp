// LLVM's instructions, as its tables describe them and as its assembler takes them.
//
//   opcodes                  each real opcode: name, mnemonic, flags, implicit reads, operand names
//   predicates CPU           the opcodes that each of LLVM's predicates holds for
//   vopd-family CPU          the number of its family of dual-issue opcodes
//   vopd-halves CPU          for each half of each such opcode: can be X, can be Y, has a mandatory literal
//   samples CPU FEATURES     a line that assembles to each opcode that the processor has
//   assemble CPU FEATURES    for each input line, the opcode that it assembles to, or `!` and why not
//   aliases CPU              for each input word that is an alias, what it stands for
#include "machine.h"

#include <algorithm>
#include <functional>
#include <map>

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using Lines = std::vector<std::string>;

extern "C" void LLVMInitializeAMDGPUAsmParser();

namespace llvm {
struct AMDGPUInstPrinter {
  static const char *getRegisterName(MCRegister);
};
} // namespace llvm

namespace llvm::AMDGPU {
enum class OpName : uint8_t {};
OpName getOperandIdxName(uint16_t, int16_t);
bool isMAC(unsigned);
bool isPermlane16(unsigned);
bool isCvt_F32_Fp8_Bf8_e64(unsigned);
bool isVOPD(unsigned);
bool hasVOPD(const MCSubtargetInfo &);
bool isGenericAtomic(unsigned);
unsigned getVOPDEncodingFamily(const MCSubtargetInfo &);
struct CanBeVOPD {
  bool x, y;
};
CanBeVOPD getCanBeVOPD(unsigned, unsigned, bool);
std::pair<unsigned, unsigned> getVOPDComponents(unsigned);
bool hasAny64BitVGPROperands(const MCInstrDesc &, const MCInstrInfo &, const MCSubtargetInfo &);
namespace VOPD {
// Only the first two fields are read; the rest is room for the constructor.
struct ComponentProps {
  unsigned sources, mandatoryLiteralIndex = ~0u;
  char rest[64];
  ComponentProps(const MCInstrDesc &, bool);
};
} // namespace VOPD
} // namespace llvm::AMDGPU

// Keeps the opcode of the last instruction, and nothing else.
struct Recorder : MCStreamer {
  int opcode = -1;
  explicit Recorder(MCContext &context) : MCStreamer(context) {}
  void emitInstruction(const MCInst &inst, const MCSubtargetInfo &) override { opcode = inst.getOpcode(); }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

struct Errors : MCAsmParser {
  static std::string first(MCAsmParser &parser) { return (parser.*&Errors::PendingErrors).front().Msg.c_str(); }
};

// The assembler, one line at a time.
struct Assembler : Machine {
  MCTargetOptions options;
  std::unique_ptr<MCAsmInfo> syntax{target->createMCAsmInfo(*registers, triple, options)};
  std::unique_ptr<MCInstPrinter> printer{target->createMCInstPrinter(triple, 0, *syntax, *instructions, *registers)};
  SourceMgr sources;
  MCContext context{triple, syntax.get(), registers.get(), subtarget.get(), &sources};
  Recorder recorder{context};
  std::unique_ptr<MCAsmParser> parser;
  std::unique_ptr<MCTargetAsmParser> targetParser;

  Assembler(const std::string &processor, const std::string &features) : Machine(processor, features) {
    LLVMInitializeAMDGPUAsmParser();
    context.setObjectFileInfo(target->createMCObjectFileInfo(context, false));
    target->createNullTargetStreamer(recorder);
    sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(""), SMLoc());
    parser.reset(createMCAsmParser(sources, context, recorder, *syntax));
    targetParser.reset(target->createMCAsmParser(*subtarget, *parser, *instructions, options));
    parser->setTargetParser(*targetParser);
    context.setDiagnosticHandler([](auto &, bool, auto &, auto &) {});
  }

  // `line` ends in a newline, and outlives `operands`.
  bool parse(const std::string &line, OperandVector &operands) {
    if (!isAlpha(line[0]))
      report_fatal_error("a line must start with its mnemonic");
    parser->clearPendingErrors();
    parser->getLexer().setBuffer(line);
    while (parser->getLexer().Lex().getLoc().getPointer() != line.data()) {
    }
    AsmToken mnemonic = parser->getTok();
    parser->getLexer().Lex();
    ParseInstructionInfo info;
    return !targetParser->parseInstruction(info, mnemonic.getString(), mnemonic, operands);
  }

  // The opcode, or -1.
  int assemble(const std::string &text) {
    std::string line = text + "\n";
    SmallVector<std::unique_ptr<MCParsedAsmOperand>, 16> operands;
    unsigned unused;
    uint64_t info;
    recorder.opcode = -1;
    if (parse(line, operands) && !parser->hasPendingError())
      targetParser->matchAndEmitInstruction(SMLoc::getFromPointer(line.data()), unused, operands, recorder, info, false);
    return parser->hasPendingError() ? -1 : recorder.opcode;
  }

  const MCRegisterClass *classOf(const MCOperandInfo &operand) const {
    int id = instructions->getOpRegClassID(operand, subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo));
    return id < 0 ? nullptr : &registers->getRegClass(id);
  }

  static std::string spell(MCRegister reg) { return AMDGPUInstPrinter::getRegisterName(reg); }

  std::string mnemonic(unsigned opcode) {
    MCInst inst;
    inst.setOpcode(opcode);
    const char *text = printer->getMnemonic(inst).first;
    return getToken(text ? text : "").first.str();
  }
};

// What forces the encoding; the printer leaves it out where it sees no doubt.
static const char *suffix(const MCInstrDesc &desc) {
  auto has = [&](unsigned bit) { return desc.TSFlags >> bit & 1; };
  return has(15) ? "_dpp" : has(14) ? "_sdwa" : has(10) && !has(12) ? "_e64" : "";
}

// Writes a plausible line for an opcode, with another register in each operand.
struct Sampler : Assembler {
  using Assembler::Assembler;
  std::map<std::pair<unsigned, unsigned>, MCRegister> picked;
  Machine wave32{"gfx1030", "+wavefrontsize32"}, wave64{"gfx1030", "+wavefrontsize64"};

  // The member that starts at v(32 * place + shift), or else at such an AGPR, or at s(8 * place).
  MCRegister pick(const MCRegisterClass &members, unsigned place, unsigned shift) {
    MCRegister &reg = picked[{members.getID(), place * 32 + shift}];
    for (char bank : {'v', 'a', 's'})
      for (unsigned i = 0; !reg && i < members.getNumRegs(); ++i) {
        std::string name = spell(members.getRegister(i));
        StringRef digits = StringRef(name).drop_front().ltrim('[');
        unsigned first;
        if (name[0] == bank && !StringRef(name).ends_with(".h") && !digits.consumeInteger(10, first) &&
            first == (bank == 's' ? place * 8 : place * 32 + shift))
          reg = members.getRegister(i);
      }
    return reg;
  }

  bool isLaneMask(const MCOperandInfo &operand) {
    auto bits = [&](Machine &machine) {
      unsigned mode = machine.subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo);
      int id = instructions->getOpRegClassID(operand, mode);
      return id < 0 ? 0 : registers->getRegClass(id).getSizeInBits();
    };
    return operand.isLookupRegClassByHwMode() && bits(wave32) == 32 && bits(wave64) == 64;
  }

  // The line, and each operand as name:class:type:spelling. Registers that `secondHalf` holds move to other banks.
  std::pair<std::string, std::string> write(unsigned opcode, StringRef secondHalf = "") {
    const MCInstrDesc &desc = instructions->get(opcode);
    bool scalar = desc.TSFlags & 1, vector = desc.TSFlags & 2, vopd3 = desc.TSFlags >> 30 & 1;
    MCInst inst;
    inst.setOpcode(opcode);
    std::string described, text;
    unsigned place = 0;
    for (unsigned i = 0; i < desc.getNumOperands(); ++i) {
      const MCOperandInfo &operand = desc.operands()[i];
      if (int tied = desc.getOperandConstraint(i, MCOI::TIED_TO); tied >= 0) {
        inst.addOperand(inst.getOperand(tied));
        continue;
      }
      std::string className, spelling;
      MCOperand value = MCOperand::createImm(scalar); // Some scalar immediates are not printed when 0.
      const MCRegisterClass *members = classOf(operand);
      if (operand.RegClass >= 0 && !members)
        return {}; // The class is another processor's.
      if (members) {
        className = isLaneMask(operand) ? "LaneMask" : registers->getRegClassName(members);
        spelling = spell(pick(*members, place, 0));
        bool moved = secondHalf.contains(" " + spelling + ",") || secondHalf.ends_with(" " + spelling);
        value = MCOperand::createReg(pick(*members, place++, moved ? 1 + vopd3 : 0));
        spelling = spell(value.getReg());
        // An inline constant keeps the constant bus free.
        if (vector && i >= desc.getNumDefs() && spelling[0] == 's' && operand.OperandType > MCOI::OPERAND_REGISTER) {
          value = MCOperand::createImm(place);
          spelling = utostr(place);
        }
      }
      inst.addOperand(value);
      described += utostr(i) + ":" + className + ":" + utostr(operand.OperandType) + ":" + spelling + " ";
    }
    raw_string_ostream stream(text);
    printer->printInst(&inst, 0, "", *subtarget, stream);
    text = withoutValuedModifiers(text);
    if (StringRef name = getToken(text).first; !AMDGPU::isVOPD(opcode) && !name.ends_with(suffix(desc)))
      text.insert(name.size(), suffix(desc));
    if (size_t half = text.find("::"); half != text.npos && secondHalf.empty())
      return write(opcode, text.substr(half));
    return {text, described};
  }

  static std::string withoutValuedModifiers(StringRef text) {
    Lines kept;
    for (StringRef word : split(text.split("/*").first.trim(), ' ')) {
      StringRef after = word.drop_while([](char c) { return isAlnum(c) || c == '_'; });
      if (!word.empty() && (word == "::" || !after.starts_with(":")))
        kept.push_back(word.str());
    }
    return join(kept, " ");
  }
};

// The modifiers that may be needed to select this opcode.
static Lines endings(StringRef name) {
  if (name.contains("_dpp8"))
    return {" dpp8:[0,1,2,3,4,5,6,7]"};
  if (name.contains("_dpp"))
    return {" row_shl:1", " row_newbcast:1", " row_share:1"};
  if (name.contains("_RTN"))
    return {"", " glc", " sc0", " th:TH_ATOMIC_RETURN", " gds", " offset:4 glc"};
  if (name.contains("_SGPR_IMM"))
    return {" offset:4"};
  if (!name.contains("F8F6F4"))
    return {""};
  Lines formats;
  for (std::string a : {"0", "2", "4"})
    for (std::string b : {"0", "2", "4"})
      formats.push_back(name.contains("MFMA") ? " cbsz:" + a + " blgp:" + b : " matrix_a_fmt:" + a + " matrix_b_fmt:" + b);
  return formats;
}

// Images, exports and interpolation have a syntax of their own.
static bool hasPlainOperands(const MCInstrDesc &desc, StringRef name) {
  return !name.starts_with("V_INTERP_") && !(desc.TSFlags & (1 << 13 | 0xf << 20 | 3 << 28));
}

static void printSamples(Sampler &llvm) {
  StringMap<int> answers;
  for (unsigned opcode = 0; opcode < llvm.instructions->getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = llvm.instructions->get(opcode);
    if (desc.isPseudo() || !hasPlainOperands(desc, llvm.instructions->getName(opcode)))
      continue;
    auto [start, operands] = llvm.write(opcode);
    if (start.empty())
      continue;
    // Some processors take only `null` where the tables say any SGPR.
    if (StringRef(start).starts_with("s_waitcnt_") && llvm.assemble(start) < 0 && start.find(" s0,") != start.npos)
      start.replace(start.find(" s0,"), 4, " null,");
    for (const std::string &ending : endings(llvm.instructions->getName(opcode))) {
      auto [answer, isNew] = answers.try_emplace(start + ending);
      if (isNew)
        answer->second = llvm.assemble(start + ending);
      if (answer->second == int(opcode)) {
        outs() << opcode << '\t' << start << ending << '\t' << operands << '\n';
        break;
      }
    }
  }
}

static void printOpcodes(Assembler &llvm) {
  for (unsigned opcode = 0; opcode < llvm.instructions->getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = llvm.instructions->get(opcode);
    outs() << llvm.instructions->getName(opcode) << '\t' << (desc.isPseudo() ? "" : llvm.mnemonic(opcode)) << '\t'
           << desc.TSFlags << '\t';
    for (MCPhysReg reg : desc.implicit_uses())
      outs() << llvm.registers->getName(reg) << ' ';
    outs() << '\t';
    for (unsigned i = 0; i < desc.getNumOperands(); ++i)
      outs() << unsigned(AMDGPU::getOperandIdxName(opcode, i)) << ' ';
    outs() << '\t' << desc.getNumDefs() << '\n';
  }
}

static void printPredicates(Assembler &llvm) {
  const std::pair<const char *, std::function<bool(unsigned)>> predicates[] = {
      {"mac", AMDGPU::isMAC},
      {"permlane16", AMDGPU::isPermlane16},
      {"fp8-convert", AMDGPU::isCvt_F32_Fp8_Bf8_e64},
      {"vopd", AMDGPU::isVOPD},
      {"generic-atomic", AMDGPU::isGenericAtomic},
      {"vgpr64", [&](unsigned opcode) {
         return AMDGPU::hasAny64BitVGPROperands(llvm.instructions->get(opcode), *llvm.instructions, *llvm.subtarget);
       }}};
  for (auto &[name, holds] : predicates)
    for (unsigned opcode = 0; opcode < llvm.instructions->getNumOpcodes(); ++opcode)
      if (holds(opcode))
        outs() << name << '\t' << opcode << '\n';
}

// The halves of each pair are operations, which are opcodes too.
static void printVopdHalves(Assembler &llvm) {
  if (!AMDGPU::hasVOPD(*llvm.subtarget))
    return;
  unsigned family = AMDGPU::getVOPDEncodingFamily(*llvm.subtarget);
  for (unsigned opcode = 0; opcode < llvm.instructions->getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = llvm.instructions->get(opcode);
    if (desc.isPseudo() || !AMDGPU::isVOPD(opcode))
      continue;
    bool vopd3 = desc.TSFlags >> 30 & 1;
    auto [x, y] = AMDGPU::getVOPDComponents(opcode);
    outs() << opcode;
    for (unsigned half : {x, y}) {
      AMDGPU::CanBeVOPD can = AMDGPU::getCanBeVOPD(half, family, vopd3);
      AMDGPU::VOPD::ComponentProps props(llvm.instructions->get(half), vopd3);
      outs() << '\t' << can.x << '\t' << can.y << '\t' << (props.mandatoryLiteralIndex != ~0u);
    }
    outs() << '\n';
  }
}

static void printAliases(Assembler &llvm) {
  for (std::string word; std::getline(std::cin, word);) {
    std::string line = word + "\n", token;
    SmallVector<std::unique_ptr<MCParsedAsmOperand>, 2> operands;
    raw_string_ostream stream(token);
    if (llvm.parse(line, operands))
      operands.front()->print(stream, *llvm.syntax);
    if (StringRef name = StringRef(token).trim('\''); !name.empty() && name != word)
      outs() << word << '\t' << name << '\n';
  }
}

int main(int count, char **arguments) {
  std::ios::sync_with_stdio(false);
  std::string mode = arguments[1];
  Sampler llvm(count > 2 ? arguments[2] : "gfx900", count > 3 ? arguments[3] : "");
  if (mode == "opcodes")
    printOpcodes(llvm);
  else if (mode == "predicates")
    printPredicates(llvm);
  else if (mode == "vopd-family")
    outs() << (AMDGPU::hasVOPD(*llvm.subtarget) ? utostr(AMDGPU::getVOPDEncodingFamily(*llvm.subtarget)) : "none");
  else if (mode == "vopd-halves")
    printVopdHalves(llvm);
  else if (mode == "samples")
    printSamples(llvm);
  else if (mode == "aliases")
    printAliases(llvm);
  else
    for (std::string line; std::getline(std::cin, line);) {
      int opcode = llvm.assemble(line);
      outs() << (opcode < 0 ? "!" + Errors::first(*llvm.parser) : utostr(opcode)) << '\n';
    }
}
