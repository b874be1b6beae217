package tex

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gonum.org/v1/plot/vg"
)

// symbolList pairs the commands that stand for one character with it.
const symbolList = `
alpha α  beta β  gamma γ  delta δ  epsilon ϵ  varepsilon ε  zeta ζ  eta η  theta θ  vartheta ϑ  iota ι  kappa κ
lambda λ  mu μ  nu ν  xi ξ  pi π  varpi ϖ  rho ρ  varrho ϱ  sigma σ  varsigma ς  tau τ  upsilon υ  phi ϕ  varphi φ
chi χ  psi ψ  omega ω  Gamma Γ  Delta Δ  Theta Θ  Lambda Λ  Xi Ξ  Pi Π  Sigma Σ  Upsilon Υ  Phi Φ  Psi Ψ  Omega Ω

ell ℓ  hbar ℏ  infty ∞  partial ∂  nabla ∇  forall ∀  exists ∃  emptyset ∅  varnothing ∅  neg ¬  top ⊤  intercal ⊤
bot ⊥  prime ′  dagger †  Re ℜ  Im ℑ  aleph ℵ  angle ∠  triangle △  degree °  dots …  ldots …  cdots ⋯

pm ±  mp ∓  times ×  div ÷  cdot ⋅  ast ∗  star ⋆  circ ∘  bullet ∙  oplus ⊕  ominus ⊖  otimes ⊗  odot ⊙
cup ∪  cap ∩  setminus ∖  vee ∨  lor ∨  wedge ∧  land ∧

le ≤  leq ≤  leqslant ⩽  ge ≥  geq ≥  geqslant ⩾  ne ≠  neq ≠  lt <  gt >  ll ≪  gg ≫  lesssim ≲  gtrsim ≳  sim ∼
simeq ≃  approx ≈  cong ≅  equiv ≡  asymp ≍  propto ∝  prec ≺  succ ≻  preceq ⪯  succeq ⪰  coloneqq ≔  in ∈  notin ∉
ni ∋  subset ⊂  subseteq ⊆  supset ⊃  supseteq ⊇  perp ⟂  mid ∣  parallel ∥  to →  rightarrow →  gets ←  leftarrow ←
leftrightarrow ↔  Rightarrow ⇒  implies ⟹  Leftarrow ⇐  Leftrightarrow ⇔  iff ⟺  mapsto ↦  uparrow ↑  downarrow ↓

sum ∑  prod ∏  int ∫  oint ∮  bigcup ⋃  bigcap ⋂

{ {  } }  lbrace {  rbrace }  langle ⟨  rangle ⟩  lfloor ⌊  rfloor ⌋  lceil ⌈  rceil ⌉  vert |  lvert |  rvert |
| ‖  Vert ‖  lVert ‖  rVert ‖  backslash \  % %  $ $  & &  # #  _ _
`

var symbols = sync.OnceValue(func() map[string]rune {
	table := map[string]rune{}
	fields := strings.Fields(symbolList)
	for i := 0; i < len(fields); i += 2 {
		table[fields[i]], _ = utf8.DecodeRuneInString(fields[i+1])
	}
	return table
})

// functions are set upright.
const functions = " arccos arcsin arctan arg cos cosh cot deg det dim exp inf ker lg lim liminf limsup ln log" +
	" max min Pr sin sinh sup tan tanh "

// typed maps the keyboard's characters to those that TeX sets for them.
var typed = map[rune]rune{'-': '−', '*': '∗', 'µ': 'μ'}

var accents = map[string]rune{
	"hat": '\u0302', "widehat": '\u0302', "tilde": '\u0303', "widetilde": '\u0303', "bar": '\u0304',
	"dot": '\u0307', "ddot": '\u0308', "check": '\u030c', "vec": '\u20d7',
}

// spaces are in ems.
var spaces = map[string]vg.Length{
	`\,`: thinSpace, `\:`: mediumSpace, `\;`: thickSpace, `\!`: -thinSpace, `\ `: 1. / 3, "~": 1. / 3,
	`\quad`: 1, `\qquad`: 2,
}

var classes = map[class]string{
	operator:    "∑∏∫∮⋃⋂",
	binary:      "+−±∓×÷⋅∗⋆∘∙⊕⊖⊗⊙∪∩∖∨∧",
	relation:    "=:<>≤⩽≥⩾≠≪≫≲≳∼≃≈≅≡≍∝≺≻⪯⪰≔∈∉∋⊂⊆⊃⊇⟂∣∥→←↔⇒⟹⇐⇔⟺↦↑↓",
	opening:     "([{⟨⌊⌈",
	closing:     ")]}⟩⌋⌉",
	punctuation: ",;",
}

func classOf(r rune) class {
	for c, members := range classes {
		if strings.ContainsRune(members, r) {
			return c
		}
	}
	return ordinary
}

// An alphabet says where its A, a, 0, Α and α are among Unicode's mathematical letters. Zero leaves them upright.
type alphabet struct {
	capitals, small, digits, greekCapitals, greek rune
	slanted                                       bool
}

var (
	roman        = alphabet{}
	italic       = alphabet{capitals: '𝐴', small: '𝑎', greek: '𝛼', slanted: true}
	bold         = alphabet{capitals: '𝐀', small: '𝐚', digits: '𝟎', greekCapitals: '𝚨', greek: '𝛂'}
	boldItalic   = alphabet{capitals: '𝑨', small: '𝒂', digits: '𝟎', greekCapitals: '𝚨', greek: '𝜶', slanted: true}
	calligraphic = alphabet{capitals: '𝒜', small: '𝑎', greek: '𝛼', slanted: true}
)

// alphabets are the commands that take an argument, and switches those that last to the end of their group.
var (
	alphabets = map[string]alphabet{
		"mathrm": roman, "mathit": italic, "mathbf": bold, "boldsymbol": boldItalic, "bm": boldItalic,
		"mathcal": calligraphic, "mathscr": calligraphic,
		"mathbb":   {capitals: '𝔸', small: '𝕒', digits: '𝟘'},
		"mathfrak": {capitals: '𝔄', small: '𝔞'},
		"mathsf":   {capitals: '𝖠', small: '𝖺', digits: '𝟢'},
		"mathtt":   {capitals: '𝙰', small: '𝚊', digits: '𝟶'},
	}
	switches = map[string]alphabet{`\rm`: roman, `\it`: italic, `\bf`: bold, `\cal`: calligraphic}
)

// smallGreek is the order of the small letters in each of Unicode's mathematical Greek alphabets.
var smallGreek = []rune("αβγδεζηθικλμνξοπρςστυφχψω∂ϵϑϰϕϱϖ")

// older are the letters that Unicode had before those alphabets, and so left out of them.
var older = map[rune]rune{
	'𝑎' + 7: 'ℎ',
	'𝒜' + 1: 'ℬ', '𝒜' + 4: 'ℰ', '𝒜' + 5: 'ℱ', '𝒜' + 7: 'ℋ',
	'𝒜' + 8: 'ℐ', '𝒜' + 11: 'ℒ', '𝒜' + 12: 'ℳ', '𝒜' + 17: 'ℛ',
	'𝔸' + 2: 'ℂ', '𝔸' + 7: 'ℍ', '𝔸' + 13: 'ℕ', '𝔸' + 15: 'ℙ', '𝔸' + 16: 'ℚ', '𝔸' + 17: 'ℝ', '𝔸' + 25: 'ℤ',
	'𝔄' + 2: 'ℭ', '𝔄' + 7: 'ℌ', '𝔄' + 8: 'ℑ', '𝔄' + 17: 'ℜ', '𝔄' + 25: 'ℨ',
}

func isLatin(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

// letter returns a character as it is in this alphabet.
func (a alphabet) letter(r rune) rune {
	var first, offset rune
	switch {
	case r >= 'A' && r <= 'Z':
		first, offset = a.capitals, r-'A'
	case r >= 'a' && r <= 'z':
		first, offset = a.small, r-'a'
	case r >= '0' && r <= '9':
		first, offset = a.digits, r-'0'
	case r >= 'Α' && r <= 'Ω':
		first, offset = a.greekCapitals, r-'Α'
	case slices.Contains(smallGreek, r):
		first, offset = a.greek, rune(slices.Index(smallGreek, r))
	}
	if first == 0 {
		return r
	}
	return cmp.Or(older[first+offset], first+offset)
}
