package pdf

// A function is one of PDFium's. Its public headers, such as fpdf_text.h, describe them.
type function int

const (
	// Memory and documents.
	malloc function = iota
	free
	loadMemDocument
	getLastError
	getMetaText
	getFormType
	isTagged
	countAttachments
	getAttachment
	getAttachmentName
	getAttachmentFile

	// Pages.
	getPageCount
	loadPage
	closePage
	getPageBox
	getPageRotation

	// Objects on a page.
	countPageObjects
	getPageObject
	countFormObjects
	getFormObject
	getObjectType
	getObjectBounds
	getObjectMatrix
	getFillColour
	getStrokeColour
	setObjectActive
	getMarkedContentID
	countMarks
	getMark
	getMarkName
	getClip
	countClipPaths
	countClipSegments
	getClipSegment
	getDrawMode
	countSegments
	getSegment
	getSegmentPoint
	getSegmentType

	// Text.
	loadTextPage
	closeTextPage
	countChars
	getUnicode
	isHyphen
	hasUnicodeMapError
	getCharObject
	getCharBox
	getCharInk
	getCharOrigin
	getCharMatrix
	getFontSize
	getRenderMode
	getFont
	getFontName
	getFontFamily
	getFontData
	getFontFlags

	// Annotations and form fields.
	countAnnotations
	getAnnotation
	closeAnnotation
	getAnnotationType
	getAnnotationFlags
	getAnnotationRect
	getAnnotationString
	countQuads
	getQuad
	initForm
	getFieldType
	getFieldFlags
	getFieldValue
	isChecked
	countOptions
	isOptionSelected
	getOptionLabel

	// Tags.
	loadStructTree
	closeStructTree
	countTreeChildren
	getTreeChild
	getElementType
	countElementChildren
	getElementChild
	getChildContentID

	// Drawing.
	createBitmap
	destroyBitmap
	fillBitmap
	getBitmapBuffer
	renderPage
	renderFields
	loadPageFields

	functionCount
)

var functionNames = [functionCount]string{
	malloc:            "malloc",
	free:              "free",
	loadMemDocument:   "FPDF_LoadMemDocument",
	getLastError:      "FPDF_GetLastError",
	getMetaText:       "FPDF_GetMetaText",
	getFormType:       "FPDF_GetFormType",
	isTagged:          "FPDFCatalog_IsTagged",
	countAttachments:  "FPDFDoc_GetAttachmentCount",
	getAttachment:     "FPDFDoc_GetAttachment",
	getAttachmentFile: "FPDFAttachment_GetFile",
	getAttachmentName: "FPDFAttachment_GetName",

	getPageCount:    "FPDF_GetPageCount",
	loadPage:        "FPDF_LoadPage",
	closePage:       "FPDF_ClosePage",
	getPageBox:      "FPDF_GetPageBoundingBox",
	getPageRotation: "FPDFPage_GetRotation",

	countPageObjects:   "FPDFPage_CountObjects",
	getPageObject:      "FPDFPage_GetObject",
	countFormObjects:   "FPDFFormObj_CountObjects",
	getFormObject:      "FPDFFormObj_GetObject",
	getObjectType:      "FPDFPageObj_GetType",
	getObjectBounds:    "FPDFPageObj_GetBounds",
	getObjectMatrix:    "FPDFPageObj_GetMatrix",
	getFillColour:      "FPDFPageObj_GetFillColor",
	getStrokeColour:    "FPDFPageObj_GetStrokeColor",
	setObjectActive:    "FPDFPageObj_SetIsActive",
	getMarkedContentID: "FPDFPageObj_GetMarkedContentID",
	countMarks:         "FPDFPageObj_CountMarks",
	getMark:            "FPDFPageObj_GetMark",
	getMarkName:        "FPDFPageObjMark_GetName",
	getClip:            "FPDFPageObj_GetClipPath",
	countClipPaths:     "FPDFClipPath_CountPaths",
	countClipSegments:  "FPDFClipPath_CountPathSegments",
	getClipSegment:     "FPDFClipPath_GetPathSegment",
	getDrawMode:        "FPDFPath_GetDrawMode",
	countSegments:      "FPDFPath_CountSegments",
	getSegment:         "FPDFPath_GetPathSegment",
	getSegmentPoint:    "FPDFPathSegment_GetPoint",
	getSegmentType:     "FPDFPathSegment_GetType",

	loadTextPage:       "FPDFText_LoadPage",
	closeTextPage:      "FPDFText_ClosePage",
	countChars:         "FPDFText_CountChars",
	getUnicode:         "FPDFText_GetUnicode",
	isHyphen:           "FPDFText_IsHyphen",
	hasUnicodeMapError: "FPDFText_HasUnicodeMapError",
	getCharObject:      "FPDFText_GetTextObject",
	getCharBox:         "FPDFText_GetLooseCharBox",
	getCharInk:         "FPDFText_GetCharBox",
	getCharOrigin:      "FPDFText_GetCharOrigin",
	getCharMatrix:      "FPDFText_GetMatrix",
	getFontSize:        "FPDFTextObj_GetFontSize",
	getRenderMode:      "FPDFTextObj_GetTextRenderMode",
	getFont:            "FPDFTextObj_GetFont",
	getFontName:        "FPDFFont_GetBaseFontName",
	getFontFamily:      "FPDFFont_GetFamilyName",
	getFontData:        "FPDFFont_GetFontData",
	getFontFlags:       "FPDFFont_GetFlags",

	countAnnotations:    "FPDFPage_GetAnnotCount",
	getAnnotation:       "FPDFPage_GetAnnot",
	closeAnnotation:     "FPDFPage_CloseAnnot",
	getAnnotationType:   "FPDFAnnot_GetSubtype",
	getAnnotationFlags:  "FPDFAnnot_GetFlags",
	getAnnotationRect:   "FPDFAnnot_GetRect",
	getAnnotationString: "FPDFAnnot_GetStringValue",
	countQuads:          "FPDFAnnot_CountAttachmentPoints",
	getQuad:             "FPDFAnnot_GetAttachmentPoints",
	initForm:            "FPDFDOC_InitFormFillEnvironment",
	getFieldType:        "FPDFAnnot_GetFormFieldType",
	getFieldFlags:       "FPDFAnnot_GetFormFieldFlags",
	getFieldValue:       "FPDFAnnot_GetFormFieldValue",
	isChecked:           "FPDFAnnot_IsChecked",
	countOptions:        "FPDFAnnot_GetOptionCount",
	isOptionSelected:    "FPDFAnnot_IsOptionSelected",
	getOptionLabel:      "FPDFAnnot_GetOptionLabel",

	loadStructTree:       "FPDF_StructTree_GetForPage",
	closeStructTree:      "FPDF_StructTree_Close",
	countTreeChildren:    "FPDF_StructTree_CountChildren",
	getTreeChild:         "FPDF_StructTree_GetChildAtIndex",
	getElementType:       "FPDF_StructElement_GetType",
	countElementChildren: "FPDF_StructElement_CountChildren",
	getElementChild:      "FPDF_StructElement_GetChildAtIndex",
	getChildContentID:    "FPDF_StructElement_GetChildMarkedContentID",

	createBitmap:    "FPDFBitmap_Create",
	destroyBitmap:   "FPDFBitmap_Destroy",
	fillBitmap:      "FPDFBitmap_FillRect",
	getBitmapBuffer: "FPDFBitmap_GetBuffer",
	renderPage:      "FPDF_RenderPageBitmap",
	renderFields:    "FPDF_FFLDraw",
	loadPageFields:  "FORM_OnAfterLoadPage",
}
