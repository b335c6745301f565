// Base classes of the ops that are operators of a .tflite file.

#ifndef TAC_DIALECT_OPERATOR_TD
#define TAC_DIALECT_OPERATOR_TD

include "dialect/Attributes.td"
include "dialect/Interfaces.td"
include "dialect/Quantization.td"
include "dialect/Results.td"
include "dialect/Versions.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An operator with effects that order it: it is never merged, deleted or moved past another.
class TFL_EffectfulOp<string mnemonic, string table, dag operands, dag attributes = (ins),
                      list<Trait> traits = [], Dialect dialect = TFL_Dialect>
    : Op<dialect, mnemonic,
         !listconcat(traits, [TFL_OperatorInterface],
                     !if(!exists<TFL_ResultRule>("Results_" # mnemonic),
                         [InferTypeOpInterface, TFL_InferredResults], []<Trait>))> {
  // The name in the file's list of builtins, in lower case.
  string builtin = mnemonic;
  // How to count multiply-accumulates: a case of tfl::Work.
  string work = "None";
  // An option that is left out of the attributes while it equals the last result's element type.
  string impliedOption = "";
  // The lowest version that runtimes register.
  int firstVersion = 1;
  TFL_VersionTable versions = !if(!exists<TFL_VersionTable>("Of_" # mnemonic),
                                  !cast<TFL_VersionTable>("Of_" # mnemonic), TFL_NoVersions);
  TFL_Spec spec = !if(!exists<TFL_Spec>("Spec_" # mnemonic), !cast<TFL_Spec>("Spec_" # mnemonic),
                      TFL_NoSpec);
  TFL_ResultRule resultRule = !if(!exists<TFL_ResultRule>("Results_" # mnemonic),
                                  !cast<TFL_ResultRule>("Results_" # mnemonic), TFL_NoResultRule);
  code ownDeclarations = "";

  let arguments = !con(operands, attributes);
  let results = (outs TFL_Data:$output);

  let extraClassDeclaration = ownDeclarations # [{
    static const ::tac::tfl::OperatorFacts &getFacts() {
      static const ::tac::tfl::OperatorFacts facts{
          "}] # builtin # [{", "}] # table # [{", "}] # impliedOption # [{", }] # firstVersion # [{,
          ::tac::tfl::Work::}] # work # [{,
          {}] # !interleave(!foreach(i, !range(!size(operands)),
                                     !getdagarg<TFL_Role>(operands, i).role), ", ") # [{},
          {}] # !interleave(!foreach(i, !range(!size(results)),
                                     !getdagarg<TFL_Role>(results, i).role), ", ") # [{},
          {"}] # !interleave(!foreach(i, !range(!size(operands)),
                                      !if(!isa<Variadic>(!getdagarg<TFL_Role>(operands, i)), "",
                                          !getdagname(operands, i))), "\", \"") # [{"},
          {}] # versions.rules # [{}, "}] # versions.releases # [{",
          "}] # resultRule.shapes # [{", "}] # resultRule.element # [{"};
      return facts;
    }
    static const ::tac::tfl::QuantizationSpec &getQuantizationSpec() {
      static constexpr ::tac::tfl::QuantizationSpec spec}] # spec.text # [{;
      return spec;
    }
  }];
}

// An operator with no state of its own. It is pure, unless one of its tensors is a variable.
class TFL_Op<string mnemonic, string table, dag operands, dag attributes = (ins),
             list<Trait> traits = []>
    : TFL_EffectfulOp<mnemonic, table, operands, attributes, traits # [TFL_Stateless]>;

class TFL_UnaryOp<string mnemonic, string table = "", dag attributes = (ins),
                  list<Trait> traits = []>
    : TFL_Op<mnemonic, table, (ins TFL_Data:$input), attributes, traits>;

class TFL_BinaryOp<string mnemonic, string table, dag attributes = (ins), list<Trait> traits = []>
    : TFL_Op<mnemonic, table, (ins TFL_Data:$lhs, TFL_Data:$rhs), attributes, traits>;

class TFL_ElementwiseOp<string mnemonic, string table = "", dag attributes = (ins),
                        list<Trait> traits = []>
    : TFL_UnaryOp<mnemonic, table, attributes, traits # [TFL_Elementwise]>;

class TFL_BroadcastOp<string mnemonic, string table, dag attributes = (ins),
                      list<Trait> traits = []>
    : TFL_BinaryOp<mnemonic, table, attributes, traits # [TFL_Elementwise, TFL_Broadcasts]>;

// A binary op that TensorFlow prints without quotes.
class TFL_ShortBinaryOp<string mnemonic, string table, dag attributes = (ins),
                        list<Trait> traits = []>
    : TFL_BroadcastOp<mnemonic, table, attributes, traits> {
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return ::tac::tfl::parseShortForm(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      ::tac::tfl::printShortForm(*this, printer);
    }
  }];
}

defvar TFL_FusedActivation = (ins TFL_Activation:$fused_activation_function);

#endif
