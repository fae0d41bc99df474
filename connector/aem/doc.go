// Package aem writes the files that Adobe Experience Manager Assets imports.
// It talks to no server, and was written from Adobe's and the tools' own
// documentation: nothing here has been run against AEM.
//
// AEM takes a library in three imports:
//
//  1. Tags, from [TagPackage], [TagCSV] or the workbook of package
//     [github.com/waybill/waybill/connector/aem/workbook].
//     [TagName] and [TagID] spell them.
//  2. Binaries, which any object sink puts where the Bulk Importer reads them.
//     [FolderName] and [FileNames] give them names that it leaves unchanged.
//  3. Metadata, from [Metadata].
package aem

// DAM is the folder that holds all assets in AEM.
const DAM = "/content/dam"
